"""A web service whose workers share one store. See docs/store.md.

    SPKV_STORE=voices.db gunicorn --workers 4 --chdir examples/web service:app

Each body is 16-bit mono PCM, at ?rate= or else 16000 Hz. It authenticates nobody, so only your
own back end may reach it.
"""

import functools
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

import flask
import spkv
from werkzeug.exceptions import HTTPException

MOST_BYTES = 16 << 20
MOST_TRIES, LOCKED_SECONDS = 3, 15 * 60
HTTP_STATUSES = {
    "argument": 400, "limit": 400, "not-found": 404, "exists": 409, "too-little": 422,
    "busy": 503, "unavailable": 503, "outcome-unknown": 504,
}  # fmt: skip
BUILT_IN = spkv.Model.builtin()

app = flask.Flask(__name__)
Answer = tuple[dict[str, str | None], int]
Outcome = TypeVar("Outcome")


@functools.cache
def store() -> spkv.Store:
    """Opened at a worker's first request, and so after the fork."""
    return spkv.Store(os.environ["SPKV_STORE"], create_missing=True)


@functools.cache
def gallery() -> spkv.Gallery:
    return spkv.Gallery(usual_setup())


def usual_setup() -> spkv.Setup:
    try:
        return spkv.Setup(model=store().model(BUILT_IN.info.fingerprint))
    except spkv.Error as error:
        if error.status != "not-found":
            raise
        return spkv.Setup()


def among_everyone(judge: Callable[[spkv.Gallery], Outcome]) -> Outcome:
    gallery().follow(store())
    try:
        return judge(gallery())
    except spkv.Error as error:
        if error.status != "mismatch":
            raise
    # The store has a new calibration.
    gallery.cache_clear()
    gallery().follow(store())
    return judge(gallery())


def tries(statement: str, *values: str | float) -> list[tuple[int]]:
    """The workers of one machine share this file. For several, use a database that they share."""
    path = os.environ.get("SPKV_TRIES", "tries.db")
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("CREATE TABLE IF NOT EXISTS tries(who TEXT PRIMARY KEY, count INT, since REAL)")
        db.execute("DELETE FROM tries WHERE since < ?", [time.time() - LOCKED_SECONDS])
        return db.execute(statement, values).fetchall()


def spend_try(who: str) -> None:
    """Before the voice is judged, so that requests made at once gain nothing."""
    [(count,)] = tries(
        "INSERT INTO tries VALUES(?, 1, ?)"
        " ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count",
        who,
        time.time(),
    )
    if count > MOST_TRIES:
        flask.abort(429, "too many tries; use another factor")


def forget_tries(who: str) -> None:
    tries("DELETE FROM tries WHERE who = ?", who)


def hear(setup: spkv.Setup) -> spkv.Session:
    if not 0 < (flask.request.content_length or 0) <= MOST_BYTES:
        flask.abort(413, f"the body must state its length, of at most {MOST_BYTES} bytes")
    rate = int(flask.request.args.get("rate", 16000))
    return spkv.Session.of(flask.request.get_data(), rate, setup, "s16")


@app.put("/speakers/<speaker>")
def enrol(speaker: str) -> Answer:
    setup = usual_setup()
    enrollment = spkv.Enrollment(16000, setup)
    enrollment.add_session(hear(setup))
    store().put(speaker, enrollment.finish())
    return {"id": speaker}, 201


@app.post("/speakers/<speaker>/verify")
def verify(speaker: str) -> Answer:
    """It answers with no score, which would guide an impostor."""
    voiceprint, _ = store().get(speaker)
    session = hear(usual_setup())
    spend_try(f"speaker {speaker}")
    result = among_everyone(lambda peers: session.verify(voiceprint, peers))
    if result:
        forget_tries(f"speaker {speaker}")
    return {"decision": result.decision, "reason": result.reason}, 200


@app.post("/identify")
def identify() -> Answer:
    """?caller= is whoever the tries are counted for, such as a telephone number."""
    session = hear(usual_setup())
    caller = f"caller {flask.request.args['caller']}"
    spend_try(caller)
    matches = among_everyone(lambda everyone: session.identify(everyone) if everyone else [])
    # An accept resets nothing here, or an impostor could put their own voice between the tries.
    return {"id": next((speaker for speaker, result in matches if result), None)}, 200


@app.delete("/speakers/<speaker>")
def erase(speaker: str) -> Answer:
    store().remove(speaker)
    forget_tries(f"speaker {speaker}")
    return {"id": speaker}, 200


@app.errorhandler(spkv.Error)
def report_failure(error: spkv.Error) -> Answer:
    return {"error": error.status, "message": str(error)}, HTTP_STATUSES.get(error.status, 500)


@app.errorhandler(ValueError)
def report_bad_audio(error: ValueError) -> Answer:
    return {"error": "argument", "message": str(error)}, 400


@app.errorhandler(HTTPException)
def report_refusal(error: HTTPException) -> Answer:
    return {"error": error.name, "message": error.description}, error.code or 500
