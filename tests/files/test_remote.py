"""Tables at URLs. Every server here is started on loopback, and nothing else is contacted."""

import base64
import gc
import os
import tempfile
import threading
import traceback
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import boto3
import pandas as pd
import pytest
from moto.server import ThreadedMotoServer

from fitgate import FitgateError, read_table
from fitgate.files import beside, locate, read_source, require_writable, write_table
from tests.servers import reserved_port

TEXT = "zip;price\n007;1,50\n012;NA\n"
TABLE = pd.DataFrame({"n": [1, 2, 3], "word": ["a", "b", "b"]})
SECRETS = ("ann", "hunter2", "s1gnature")


@pytest.fixture(autouse=True)
def nothing_but_loopback(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "FSSPEC_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(nothing_but_loopback, endpoint, monkeypatch):
    """A client of the local server, which has a bucket called `data`."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    client = boto3.Session().client("s3", endpoint_url=endpoint)
    client.create_bucket(Bucket="data")
    return client


class Guarded(SimpleHTTPRequestHandler):
    def do_GET(self):
        password = f"Basic {base64.b64encode(b'ann:hunter2').decode()}"
        if self.headers["Authorization"] == password and self.path.endswith("?key=s1gnature"):
            super().do_GET()
        else:
            self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def web(tmp_path):
    """The host and port of a server that gives the working folder to whoever has both secrets."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Guarded, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_cells_go_from_a_bucket_to_a_bucket_as_they_were(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    s3.put_object(Bucket="data", Key="in/[a] b.csv", Body=TEXT)
    source = read_source("s3://data/in/[a] b.csv")
    assert (str(source.path), source.frame.price[0]) == ("s3://data/in/[a] b.csv", 1.5)
    write_table(source.frame, "s3://data/out.csv", source=source)
    assert s3.get_object(Bucket="data", Key="out.csv")["Body"].read().decode() == TEXT
    with pytest.raises(FitgateError, match="is the input"):
        write_table(source.frame, "s3://data/in/[a] b.csv", source=source)
    del source
    gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["csv.gz", "parquet", "xlsx"])
def test_other_formats_in_a_bucket(s3, suffix):
    write_table(TABLE, f"s3://data/table.{suffix}")
    pd.testing.assert_frame_equal(read_table(f"s3://data/table.{suffix}"), TABLE)


def test_a_parquet_folder_in_a_bucket(s3):
    TABLE.to_parquet("parts", partition_cols=["word"])
    for file in Path("parts").rglob("*.parquet"):
        s3.upload_file(str(file), "data", file.as_posix())
    pd.testing.assert_frame_equal(read_table("s3://data/parts/"), TABLE)
    with pytest.raises(FitgateError, match="lies in it"):
        require_writable("s3://data/parts/more.parquet", input_path="s3://data/parts/")


def test_a_file_beside_an_output_can_be_removed(s3):
    other = beside("s3://data/fixed.csv.gz", "weights", ".csv")
    write_table(TABLE, other)
    assert s3.head_object(Bucket="data", Key="fixed.weights.csv")["ContentLength"]
    other.unlink(missing_ok=True)
    other.unlink(missing_ok=True)
    assert not other.exists()


def refusal(call, *arguments):
    """All that an uncaught error would print."""
    with pytest.raises(FitgateError) as caught:
        call(*arguments)
    printed = "".join(traceback.format_exception(caught.value.with_traceback(None)))
    assert not any(secret in printed.replace("cannot", "") for secret in SECRETS)
    return printed


def test_refusals_of_a_bucket(s3):
    assert "no such file" in refusal(read_table, "s3://data/absent.csv")
    assert "no such file or bucket" in refusal(write_table, TABLE, "s3://absent/out.csv")
    assert "'s3://data/a.csv'" in refusal(read_table, "s3://ann:hunter2/s1gnature@data/a.csv")


def test_credentials_reach_the_web_server_and_nothing_else(web, saved):
    saved(TEXT)
    source = read_source(f"http://ann:hunter2@{web}/table.csv?key=s1gnature")
    assert source.frame.zip.tolist() == ["007", "012"]
    assert (str(source.path.absolute()), source.path.name) == (
        f"http://{web}/table.csv",
        "table.csv",
    )
    assert not any(secret in repr(source) for secret in SECRETS)


def test_refusals_of_the_web(web, saved):
    saved("not packed", "bad.csv.gz")
    signed = f"http://ann:hunter2@{web}/{{}}?key=s1gnature".format
    assert "403" in refusal(read_table, signed("table.csv") + "x")
    assert "no such file" in refusal(read_table, signed("absent.csv"))
    assert f"{web}/bad.csv.gz" in refusal(read_table, signed("bad.csv.gz"))
    assert "only be read" in refusal(write_table, TABLE, signed("out.csv"))
    with reserved_port() as port:
        assert "connect" in refusal(read_table, f"http://ann:hunter2@127.0.0.1:{port}/a.csv")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("store://token@host/a.csv#part", "store://host/a.csv"),
        ("store://ann:p@ss@host:8080/a.csv", "store://host:8080/a.csv"),
        ("store://ann:p/s?s@host/a.csv", "store://host/a.csv"),
        ("store://host:8080/v@2/a.csv?to=a@b", "store://host:8080/v@2/a.csv"),
        ("abfs://container@account/a.csv?sig=1", "abfs://container@account/a.csv"),
        ("file:///data/a.csv", str(Path("/data/a.csv"))),
    ],
)
def test_how_a_url_is_shown(typed, shown):
    assert str(locate(typed)) == shown


def test_the_command_repairs_from_the_web_to_a_bucket(run, s3, web, store, store_file, independent):
    independent(80, "abc", gaps=0.05).assign(y=[0, 1] * 40).to_csv("table.csv", index=False)
    url = f"http://ann:hunter2@{web}/table.csv?key=s1gnature"
    ended = run("fix", url, "--target", "y", "-o", "s3://data/fixed.csv", "--report", "page.html")
    assert ended.status == 0 and "s3://data/fixed.csv" in ended.out
    assert read_table("s3://data/fixed.csv").count().tolist() == [80] * 4
    recorded = [file.read_bytes() for file in store_file.parent.rglob("*") if file.is_file()]
    everything = b"".join([*recorded, Path("page.html").read_bytes(), str(ended).encode()])
    assert f"http://{web}/table.csv".encode() in everything
    assert b"hunter2" not in everything and b"s1gnature" not in everything
