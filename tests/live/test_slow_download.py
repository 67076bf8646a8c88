from contextlib import closing
from http.client import HTTPConnection

from opc_site.limits import MB
from tests.support.waiting import eventually

SIZE = 300 * MB


def test_a_download_is_read_no_faster_than_its_client_takes_it(site):
    web = site.web()
    session = web.api.post("sessions/", {"mode": "roundtable", "manager": "opc-analyst"})["id"]
    (folder := site.home / "workspaces" / session).mkdir(parents=True)
    with (folder / "big.bin").open("wb") as file:
        file.truncate(SIZE)
    process = web.web()
    before = process.memory_info().rss

    def begin(connection):
        path = f"/api/v1/sessions/{session}/files/big.bin"
        connection.request("GET", path, headers={"Authorization": f"Bearer {site.token}"})
        return connection.getresponse()

    with closing(HTTPConnection("127.0.0.1", web.port, timeout=60)) as stalled:
        begin(stalled).read(MB)
        # In the time that this one takes, the stalled one could have been read whole.
        with closing(HTTPConnection("127.0.0.1", web.port, timeout=60)) as connection:
            response = begin(connection)
            assert sum(map(len, iter(lambda: response.read(MB), b""))) == SIZE
        assert process.memory_info().rss - before < 60 * MB
    eventually(lambda: not any("big.bin" in file.path for file in process.open_files()))
    assert "Traceback" not in web.stderr
