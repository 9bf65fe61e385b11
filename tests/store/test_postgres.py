"""What can go wrong with a server."""

import contextlib
import itertools
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import spkv
from server import programs

IMPATIENT = "%20-clock_timeout%3D500"
CLIENTS, CRASHES = 8, 50


def status_of(function, *arguments):
    try:
        function(*arguments)
    except spkv.Error as error:
        return error.status
    return "ok"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_nothing_loads_libpq_until_it_is_needed(server):
    code = """if True:
        import sys, spkv
        spkv.Store()
        print("libpq" in open("/proc/self/maps").read())
        spkv.Store(sys.argv[1], create_missing=True)
        print("libpq" in open("/proc/self/maps").read())"""
    done = subprocess.run(
        [sys.executable, "-c", code, server.new_address()], capture_output=True, text=True
    )
    assert (done.stdout.split(), done.stderr) == (["False", "True"], "")


def test_servers_that_start_at_once_make_one_store(server, owner):
    def start(address, number):
        with spkv.Store(address, create_missing=True) as store:
            store.put(str(number), owner)

    for address in (server.new_address() for _ in range(3)):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(start, [address] * 8, range(8)))
        assert len(spkv.Store(address)) == 8


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://nobody:hunter2@/postgres?host={}",
        "postgresql://tester:hunter2%zz@/postgres?host={}",
        "postgresql://tester:a@hunter2@/postgres?host={}",
        "postgresql://tester:5432/hunter2@/postgres?host={}",
        "postgresql://tester:hunter2@[/postgres?host={}",
        "postgresql:///missing?host={}&password=a&hunter2",
        "postgresql:///missing?host={}&password=a&hunter2=b",
        "postgresql://?host={}&password=a@hunter2",
        "postgresql://tester:hunter2@/postgres?host={}/missing",
        "postgresql+psycopg://tester:hunter2@/postgres?host={}",
        "host={} password=hunter2",
        "postgres:/tester:hunter2@/postgres?host={}",
    ],
)
def test_no_message_shows_a_password(server, tool, address):
    message = tool.error("list", "--store", address.format(server.folder))
    assert "hunter2" not in message and len(message.splitlines()) == 1


def test_a_dropped_connection_is_made_again(server, owner):
    with spkv.Store(server.new_address(), create_missing=True) as store:
        store.put("a", owner)
        server.crash()
        statuses = [status_of(store.remove, "a"), status_of(store.get, "a")]
        server.start()
        assert statuses == ["unavailable"] * 2
        assert list(store) == ["a"]
        server.crash()
        server.start()
        store.remove("a")
        assert len(store) == 0


def test_a_held_lock_is_busy_and_stops_no_reader(server, owner):
    address = server.new_address(IMPATIENT)
    store = spkv.Store(address, create_missing=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([programs() / "psql", "-XqAt", address], **pipes) as other:
        print("BEGIN; LOCK spkv_format IN EXCLUSIVE MODE; SELECT 1;", file=other.stdin, flush=True)
        other.stdout.readline()
        assert status_of(store.put, "a", owner) == "busy"
        assert len(store) == 0
    store.put("a", owner)


def test_a_commit_without_an_answer_says_so(server, owner):
    address = server.new_address(IMPATIENT)
    store = spkv.Store(address, create_missing=True)
    server.sql(
        """CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS
               'BEGIN PERFORM pg_sleep(4); RETURN NULL; END';
           CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON spkv_speakers INITIALLY DEFERRED
               FOR EACH ROW EXECUTE FUNCTION dawdle()""",
        address,
    )
    assert status_of(store.put, "a", owner) == "outcome-unknown"
    wait_until(lambda: "a" in store)


def test_a_frozen_session_is_given_up(server, owner):
    store = spkv.Store(server.new_address(IMPATIENT) + "&application_name=frozen", True)
    session = int(server.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'frozen'"))
    os.kill(session, signal.SIGSTOP)
    try:
        store.put("a", owner)
    finally:
        os.kill(session, signal.SIGCONT)
    assert list(store) == ["a"]


def test_a_reader_needs_no_right_to_write(server, owner):
    address = server.new_address()
    spkv.Store(address, create_missing=True).put("a", owner)
    server.sql("CREATE ROLE guest LOGIN IN ROLE pg_read_all_data")
    with spkv.Store(address.replace("tester@", "guest@")) as store:
        with pytest.raises(spkv.Error, match="permission denied"):
            store.remove("a")
        assert store.get("a")[0].to_bytes() == owner.to_bytes()


def carry_on(number, address, owner, call, progress, stopping, results):
    """Reports what it knows: who must be there, who must not, and how many takes it has added."""
    store = spkv.Store(address)
    present, gone, topped_up, unsure = set(), set(), 0, 0

    def add_take(old):
        enrollment = spkv.Enrollment(16000)
        enrollment.resume(old)
        enrollment.add_session(call)
        return enrollment.finish()

    def outcome(function, *arguments):
        while (status := status_of(function, *arguments)) == "unavailable":
            time.sleep(0.05)
        assert status in ("ok", "outcome-unknown"), status
        return status == "ok"

    for step in itertools.count():
        if stopping.value:
            break
        speaker = f"{number}/{step}"
        if outcome(store.put, speaker, owner):
            if step % 2 == 0:
                present.add(speaker)
            elif outcome(store.remove, speaker):
                gone.add(speaker)
        if outcome(store.change, "common", add_take):
            topped_up += 1
        else:
            unsure += 1
        progress[number] += 1
    results.put((present, gone, topped_up, unsure))


def test_crashes_of_the_server_lose_nothing(server, owner, call):
    address = server.new_address()
    store = spkv.Store(address, create_missing=True)
    store.put("common", owner)
    context, chance = multiprocessing.get_context("fork"), random.Random(1)
    progress, stopping = context.RawArray("i", CLIENTS), context.RawValue("b")
    results = context.Queue()
    shared = (address, owner, call, progress, stopping, results)
    clients = [context.Process(target=carry_on, args=(n, *shared)) for n in range(CLIENTS)]

    def have_moved_on(before, how_many):
        assert all(client.is_alive() for client in clients)
        return sum(now > then for now, then in zip(progress, before, strict=True)) >= how_many

    with contextlib.ExitStack() as stack:
        for client in clients:
            client.start()
            stack.callback(client.kill)
        for crash in range(CRASHES + 1):
            if crash:
                time.sleep(chance.uniform(0, 0.05))
                server.crash()
                server.start()
            before, how_many = list(progress), CLIENTS if crash in (0, CRASHES) else 1
            wait_until(lambda before=before, how_many=how_many: have_moved_on(before, how_many))
        stopping.value = 1
        present, gone, topped_up, unsure = zip(
            *(results.get(timeout=120) for _ in clients), strict=True
        )
    present, gone, found = set().union(*present), set().union(*gone), set(store)
    added = store.get("common")[0].info.takes - owner.info.takes
    assert present <= found and gone and not gone & found
    assert CRASHES <= sum(topped_up) <= added <= sum(topped_up) + sum(unsure)
