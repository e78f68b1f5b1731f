import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import eesim
from eesim import Journal, JournalRecord

RECORDS = [JournalRecord("visit", {"who": "Zoë", "hours": 0.1}), JournalRecord("leave", {})]


@pytest.fixture
def stored():
    with closing(Journal("j.db", "visits")) as journal:
        journal.append(RECORDS)
    return Path("j.db")


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def assert_refused_and_untouched(path, message):
    before = path.read_bytes()
    with pytest.raises(eesim.InputError, match=message):
        Journal.records_in(path, "visits")
    assert path.read_bytes() == before


def test_records_come_back_in_order(stored):
    journal = Journal(stored, "visits")
    journal.append(RECORDS[:1])
    assert journal.read() == Journal.records_in(stored, "visits") == [*RECORDS, RECORDS[0]]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("PRAGMA user_version = 2", "format 2.*Upgrade eesim"),
        ("PRAGMA application_id = 0", "not an eesim journal"),
        ("UPDATE journal SET kind = 'agent'", "kind 'agent'"),
        ("UPDATE records SET data = replace(data, '0.1', '0.3')", "damaged: record 1"),
        ("DELETE FROM records WHERE number = 1", "damaged: record 1"),
        ("DELETE FROM records WHERE number = 2", "damaged: it has 1 records"),
        ("DROP TABLE records", "damaged"),
    ],
)
def test_a_changed_database_is_refused(stored, script, message):
    execute(stored, script)
    assert_refused_and_untouched(stored, message)


def test_other_files_and_cut_ones_are_refused(stored):
    whole = stored.read_bytes()
    for content, message in [
        (b"recipe,result\nsoft,1\n", "not an eesim journal"),
        (b"", "empty"),
        (whole[: len(whole) // 2], "damaged"),
        (whole[:-10], "damaged"),
    ]:
        stored.write_bytes(content)
        assert_refused_and_untouched(stored, message)
    with pytest.raises(eesim.InputError, match="folder that exists"):
        Journal("absent/j.db", "visits")


def test_a_second_process_is_refused_until_the_first_closes_it(stored, python):
    script = "import eesim.journal; eesim.journal.Journal('j.db', 'visits')"
    with closing(Journal(stored, "visits")):
        shutil.copy(stored, "backup.db")  # this would drop a lock of SQLite's own
        assert "Another process has it open" in python("-c", script).stderr
    assert python("-c", script).returncode == 0


def test_opening_it_again_in_one_process_closes_the_earlier(stored):
    earlier = Journal(stored, "visits")
    later = Journal(stored, "visits")
    with pytest.raises(eesim.InputError, match="opened again"):
        earlier.append(RECORDS)
    assert later.read() == RECORDS
    with pytest.raises(TypeError, match="cannot be copied"):
        pickle.dumps(later)


def test_a_writer_that_gets_past_the_lock_overwrites_nothing(stored):
    Path("alias.db").hardlink_to(stored)
    first = Journal(stored, "visits")
    second = Journal("alias.db", "visits")
    first.append(RECORDS[:1])
    with pytest.raises(eesim.InputError, match="Another process has written"):
        second.append(RECORDS[1:])
    assert first.read() == [*RECORDS, RECORDS[0]]


def test_a_full_disk_adds_none_of_the_records(stored):
    journal = Journal(stored, "visits")
    journal._connection.execute("PRAGMA max_page_count = 3")
    with pytest.raises(eesim.InputError, match=r"cannot be written: .* is full"):
        journal.append([RECORDS[0], JournalRecord("long", {"text": "x" * 10_000})])
    journal.append(RECORDS[1:])
    assert journal.read() == [*RECORDS, RECORDS[1]]
