"""The server against `identify`, while it is being changed, over a long run, and on a large index.

The clients are threads of this process, so they share the cores with the server. The large index
is that of `benchmarks.collection`.
"""

import json
import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil

from benchmarks.collection import grow
from benchmarks.harness import FACEREC, Call, Command, Comparison, Peer, data_folder
from facerec import Gallery, Index
from facerec.server.access import new_token

_CLIENTS, _WRITERS, _REQUESTS = 8, 2, 20_000
# What a browser opens to one host, and what the page asks for at first.
_BROWSER_CONNECTIONS, _GROUPS, _TILES, _PHOTOS = 6, 10, 20, 48

Ask = Callable[..., Any]


class Server:
    def __init__(self, process: subprocess.Popen[str], token: str) -> None:
        assert process.stdout is not None
        self._address = urlsplit(process.stdout.readline().strip()).netloc
        self._headers = {"Authorization": f"Bearer {token}"}
        self._process = psutil.Process(process.pid)

    def megabytes(self) -> float:
        return self._process.memory_info().rss / 1e6

    @contextmanager
    def client(self) -> Iterator[Ask]:
        """`ask("POST identify", image, top=1)` on one connection. Any failure ends the part."""

        def ask(line: str, image: Path | None = None, **query: object) -> Any:
            method, route = line.split()
            address = f"/api/{route}?{urlencode(query, doseq=True)}"
            connection.request(method, address, image and image.read_bytes(), self._headers)
            response = connection.getresponse()
            content = response.read()
            if response.status == 202:
                return ask(line, image, **query)
            if response.status != 200:
                raise RuntimeError(f"{line} failed with {response.status}: {content!r}")
            return json.loads(content) if "json" in response.headers["Content-Type"] else content

        with closing(HTTPConnection(self._address)) as connection:
            yield ask

    def ask(self, line: str, image: Path | None = None, **query: object) -> Any:
        """One request, on a connection of its own."""
        with self.client() as ask:
            return ask(line, image, **query)

    def spread(self, task: Callable[[Ask, Any], Any], items: Sequence[Any], clients: int) -> list:
        """`task(ask, item)` for each item, in order, from clients that work side by side."""
        waiting, results = iter(list(enumerate(items))), [None] * len(items)

        def work(_: int) -> None:
            with self.client() as ask:
                for place, item in waiting:
                    results[place] = task(ask, item)

        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(work, range(clients)))
        return results

    def identify(self, photos: Sequence[Path]) -> list[dict]:
        def rows(ask: Ask, photo: Path) -> list[dict]:
            return [{"path": str(photo), **row} for row in ask("POST identify", photo)["faces"]]

        return list(chain.from_iterable(self.spread(rows, photos, _CLIENTS)))


@contextmanager
def serving(*arguments: str | Path) -> Iterator[Server]:
    token, command = new_token(), [*FACEREC, "serve", *arguments, "--port", "0"]
    environment = os.environ | {"FACEREC_TOKEN": token}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, token)
        finally:
            process.terminate()


def comparisons() -> Iterator[Comparison]:
    lfw = data_folder() / "lfw"
    probes = sorted((lfw / "probe").rglob("*.jpg"))
    with TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder) / "people.facerec")
        people = {person.name: sorted(person.iterdir()) for person in (lfw / "enroll").iterdir()}
        gallery.enroll_many(people, on_skip=lambda *_: None)
        command = Command("identify", [*FACEREC, "identify", gallery.path, lfw / "probe", "--json"])
        with serving(gallery.path) as server:
            yield Comparison(
                f"Identify lfw/probe with {_CLIENTS} clients",
                Call("serve", partial(server.identify, probes)),
                [Peer(command, same_rows, 1 / 1.5)],
            )
            yield Comparison(
                f"The same while {_WRITERS} others enrol and remove",
                Call("serve", partial(among_writers, server, gallery, probes)),
                [],
                str,
            )
        with serving(gallery.path) as server:
            call = Call("serve", partial(memory_over_time, server))
            yield Comparison(f"Memory over {_REQUESTS:,} requests", call, [], str)

        def large_index() -> None:
            if not index.info().faces > 100_000:
                index.scan([lfw / "strangers", lfw / "train", lfw / "probe"])
                grow(index.path, gallery, name)
                index.groups(limit=1)

        index, name = Index(Path(folder) / "large.index"), min(people)
        index.scan(lfw / "probe" / name)
        with serving(gallery.path, "--index", index.path) as server:
            for title, screen in (
                ("Unnamed groups", partial(groups_screen, server)),
                ("A person's photos", partial(album_screen, server, name)),
            ):
                call = Call("serve", screen, prepare=large_index)
                yield Comparison(f"{title} among 200,000 faces", call, [], str)


def same_rows(served: list[dict], printed: str) -> bool:
    """Scores differ in their last digits, since the command describes faces in batches."""

    def by_photo(rows: list[dict]) -> tuple[list, list[float]]:
        rows = sorted((row for row in rows if row["box"]), key=lambda row: row["path"])
        verdicts = [(row["path"], row["box"], row["name"]) for row in rows]
        return verdicts, [row[key] for row in rows for key in ("score", "threshold")]

    verdicts, scores = by_photo(served)
    expected, expected_scores = by_photo(list(map(json.loads, printed.splitlines())))
    return verdicts == expected and np.allclose(scores, expected_scores, rtol=0, atol=1e-4)


def among_writers(server: Server, gallery: Gallery, probes: list[Path]) -> str:
    """Each writer enrols people, and removes every second one again."""
    photos, done = sorted((data_folder() / "orl").rglob("*.pgm")), Event()

    def write(writer: int) -> list[str]:
        kept = []
        with server.client() as ask:
            for number, photo in enumerate(photos[writer::_WRITERS]):
                if done.is_set():
                    break
                name = ask("POST enroll", photo, name=f"{writer}-{number}")["name"]
                if number % 2:
                    ask("POST remove", name=name)
                else:
                    kept.append(name)
        return kept

    before = gallery.people()
    with ThreadPoolExecutor(_WRITERS) as pool:
        written = pool.map(write, range(_WRITERS))
        try:
            server.identify(probes)
        finally:
            done.set()
        kept = list(chain.from_iterable(written))
    if gallery.people() != before | dict.fromkeys(kept, 1):
        raise RuntimeError("the gallery is not what the replies said")
    gallery.check()
    for name in kept:
        gallery.remove(name)
    return f"no request failed, and all {len(kept)} people who stayed were there"


def memory_over_time(server: Server) -> str:
    photos = list(islice(cycle((data_folder() / "orl").rglob("*.pgm")), _REQUESTS // 10))
    sizes = []
    for _ in range(10):
        server.identify(photos)
        sizes.append(f"{server.megabytes():.0f}")
    return f"the server's MB after each tenth: {' '.join(sizes)}"


def groups_screen(server: Server) -> str:
    with server.client() as ask:
        ask("GET collection")
        ask("GET people")
        groups = ask("GET collection/groups", limit=_GROUPS)
    shown = _thumbnails(server, [face for group in groups for face in group["faces"][:_TILES]])
    return f"{len(groups)} groups, {shown} thumbnails; the server has {server.megabytes():.0f} MB"


def album_screen(server: Server, name: str) -> str:
    """The made-up photos have no files, so it fetches their faces in their place."""
    with server.client() as ask:
        rows = ask("GET collection/find", name=name, top=1)
    shown = _thumbnails(server, [row["face"] for row in rows[:_PHOTOS]])
    return f"{len(rows):,} rows, {shown} thumbnails"


def _thumbnails(server: Server, faces: list[int]) -> int:
    def fetch(ask: Ask, face: int) -> bytes:
        return ask(f"GET collection/faces/{face}/picture")

    return len(server.spread(fetch, faces, _BROWSER_CONNECTIONS))
