from contextlib import closing

import pytest

from evigraph_events.blobs import Blobs, blobs_named
from evigraph_events.catalogue import FORMAT, FeedbackGiven, RepairAccepted, RunStarted
from evigraph_events.errors import DamageError, InputError
from evigraph_events.fold import fold
from evigraph_events.journal import Journal
from evigraph_events.log import LOG, Position, has_writer, read_batches, seal
from evigraph_events.task import Budget, Settings
from tests.support.simulations import BARE

STARTED = RunStarted(FORMAT, "0", BARE, Settings("none", Budget()))


@pytest.fixture
def log(tmp_path):
    (tmp_path / LOG).touch()
    with closing(Journal(tmp_path, STARTED)) as journal:
        journal.append(FeedbackGiven("one"))
        journal.append(FeedbackGiven("two\nlines \u2028 é"), FeedbackGiven("three"))
    return tmp_path / LOG


def numbers(log):
    return [[event.seq for event in batch] for batch in read_batches(log, Position())]


def test_batches_come_back_as_they_were_appended(log):
    assert numbers(log) == [[1], [2], [3, 4]]
    with closing(Journal(log.parent)) as journal:
        assert journal.state.research.feedback == ["one", "two\nlines \u2028 é", "three"]


def test_any_changed_byte_is_reported_at_its_event(log):
    data = log.read_bytes()
    for at in range(len(data) - 1):
        log.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        line = data[:at].count(b"\n") + 1
        with pytest.raises(DamageError, match=f"event {line} is damaged"):
            numbers(log)


def test_a_removed_line_is_reported(log):
    first, _, *rest = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join([first, *rest]))
    with pytest.raises(DamageError, match="event 2"):
        numbers(log)


def test_a_torn_batch_is_dropped_whole_and_the_log_goes_on(log):
    data = log.read_bytes()
    start = len(b"".join(data.splitlines(keepends=True)[:2]))
    for cut in range(start, len(data), 7):
        log.write_bytes(data[:cut])
        with closing(Journal(log.parent)) as journal:
            journal.append(FeedbackGiven("again"))
            assert journal.state.research.feedback == ["one", "again"]
        assert numbers(log) == [[1], [2], [3]]


def test_a_second_writer_is_refused_while_a_reader_follows(log):
    position = Position()
    with closing(Journal(log.parent)) as journal:
        with pytest.raises(InputError, match="another process"):
            Journal(log.parent)
        assert has_writer(log)
        list(read_batches(log, position))
        journal.append(FeedbackGiven("four"))
        assert [batch[0].body.text for batch in read_batches(log, position)] == ["four"]
    assert not has_writer(log)


def test_a_newer_format_is_refused_by_name(log):
    log.write_bytes(seal(Position(), "", [RunStarted(99, "9", BARE, STARTED.settings)], 0)[0])
    with pytest.raises(InputError, match=r"format 99.*upgrade"):
        numbers(log)


def test_a_well_hashed_event_out_of_place_is_damage():
    _, events = seal(Position(), "", [STARTED, RepairAccepted()], 0)
    with pytest.raises(DamageError, match=r"event 2.*out of place"):
        fold(events)


def test_a_blob_is_checked_and_a_link_is_not_followed(tmp_path):
    (folder := tmp_path / "blobs").mkdir()
    blobs = Blobs(folder)
    path = folder / (blob := blobs.put(b"data")).blob
    path.write_bytes(b"date")
    with pytest.raises(DamageError, match="has changed"):
        blobs.get(blob)
    (tmp_path / "elsewhere").write_bytes(b"data")
    path.unlink()
    path.symlink_to(tmp_path / "elsewhere")
    with pytest.raises(DamageError, match="not a plain file"):
        blobs.get(blob)


def test_text_cannot_pose_as_a_blob():
    lines, _ = seal(Position(), "", [FeedbackGiven('{"blob":"' + "a" * 64 + '"}')], 0)
    assert blobs_named(lines) == []


def test_a_blob_is_as_readable_as_the_log_and_needs_no_empty_folder(tmp_path):
    blob = Blobs(tmp_path / "blobs").put(b"data")
    (tmp_path / LOG).touch()
    (stored,) = (tmp_path / "blobs").iterdir()
    assert (stored.name, stored.stat().st_mode) == (blob.blob, (tmp_path / LOG).stat().st_mode)
