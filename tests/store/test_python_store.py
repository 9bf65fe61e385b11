"""spkv.Store, on both back ends."""

import signal
import sys

import pytest
import spkv


@pytest.fixture
def filled(place, owner):
    with spkv.Store(place, create_missing=True) as store:
        store.put_batch(dict.fromkeys(["1", "2", "12"], owner))
        yield store


def test_it_is_a_collection_of_ids(filled, owner):
    assert (len(filled), list(filled)) == (3, ["1", "12", "2"])
    assert "12" in filled
    assert not any(other in filled for other in ["21", "", "1\0", "x" * 2000, 12, None])
    assert [(each.id, each.model_fingerprint, each.damage) for each in filled.speakers()] == [
        (speaker, owner.info.model_fingerprint, None) for speaker in filled
    ]
    assert filled.model(owner.info.model_fingerprint).info.strategy == "embedding"


@pytest.mark.parametrize(
    "named, expected", [("12", ["12"]), (("1", "2", "1"), ["1", "2"]), ([], [])]
)
def test_export_takes_one_id_or_several(filled, named, expected):
    with spkv.Store() as other:
        other.import_bytes(filled.export_bytes(named))
        assert other.ids() == expected


def test_a_change_is_made_again_after_a_conflict(filled, owner, call):
    seen = []

    def adapt_too_slowly(old):
        seen.append(old.to_bytes())
        if len(seen) == 1:
            filled.adapt("1", call)
        return call.adapt(old)

    last = filled.change("1", adapt_too_slowly)
    assert seen == [owner.to_bytes(), call.adapt(owner).to_bytes()]
    assert filled.get("1")[0].to_bytes() == last.to_bytes() != seen[1]


def test_a_stranger_adapts_nothing(filled, owner, takes):
    with pytest.raises(spkv.Error) as raised:
        filled.adapt("1", spkv.Session.of(takes["cards"][4], 16000))
    assert raised.value.status == "other-voice"
    assert filled.get("1")[0].to_bytes() == owner.to_bytes()


def test_a_sample_is_fixed_and_passes_over_other_models(filled, owner, takes):
    other = spkv.enroll(takes["reader"][:3], 16000, spkv.Setup("full-band"))
    filled.put_batch({f"other {number}": other for number in range(20)})

    def sample(most):
        gallery = spkv.Gallery()
        gallery.add_sample(filled, most)
        return sorted(gallery)

    assert sample(64) == ["1", "12", "2"]
    assert len(sample(2)) == 2 and sample(2) == sample(2) and sample(0) == []


@pytest.mark.parametrize("listing", [spkv.Store.ids, spkv.Store.speakers])
def test_ctrl_c_in_a_listing_is_an_interrupt(filled, listing):
    entered = []

    def interrupt_second_callback(frame, event, _):
        if event == "call" and frame.f_code.co_name == "collect":
            entered.append(frame)
            if len(entered) == 2:
                signal.raise_signal(signal.SIGINT)

    sys.setprofile(interrupt_second_callback)
    try:
        with pytest.raises(KeyboardInterrupt):
            listing(filled)
    finally:
        sys.setprofile(None)
    assert len(listing(filled)) == 3


def test_a_gallery_follows(filled, owner, call):
    gallery = spkv.Gallery()
    assert gallery.follow(filled).reloaded
    filled.remove("1", "2")
    filled.put("new", owner)
    report = gallery.follow(filled)
    assert (report.reloaded, report.put, report.removed) == (False, 1, 2)
    assert sorted(gallery) == ["12", "new"] and gallery[-1] in filled
    assert sorted(speaker for speaker, _ in call.identify(gallery, 5)) == ["12", "new"]


def test_a_gallery_of_ones_own_changes_by_id(owner, call):
    gallery = spkv.Gallery()
    for speaker in ("a", "b", "b"):
        gallery.replace(speaker, owner)
    gallery.remove("a")
    assert list(gallery) == ["b"]
    with pytest.raises(IndexError):
        gallery[0]


def test_a_handle_of_another_kind_is_refused(filled, owner, call):
    for misuse in (
        lambda: filled.put_batch({"a": call}),
        lambda: filled.update("1", owner, owner, owner),
        lambda: filled.change("1", lambda _: call),
        lambda: spkv.Gallery().follow(owner),
        lambda: spkv.Gallery().add_sample(owner),
        lambda: spkv.Gallery().replace("a", filled),
    ):
        with pytest.raises(TypeError, match="is needed"):
            misuse()
