import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

import pytest

from preprocessing import small_pipeline


class FileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if (content := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:10] if self.path in self.server.cut_short else content)

    def log_message(self, *args):
        pass


@pytest.fixture
def host():
    """A loopback server of `files`, which records what is `asked` and drops the paths in `cut_short`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), FileHandler) as server:
        server.files, server.asked, server.cut_short = {}, [], set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def treebank_sentence(name, verb, noun, contracted):
    """`Ana saw the tower of the Sol.`, or the same with `del`, which stands for `de el`."""
    link = ("de", "el") if contracted else ("of", "the")
    words = [
        (name, "PROPN", 2, "nsubj"),
        (verb, "VERB", 0, "root"),
        ("the", "DET", 4, "det"),
        (noun, "NOUN", 2, "obj"),
        (link[0], "ADP", 7, "case"),
        (link[1], "DET", 7, "det"),
        ("Sol", "PROPN", 4, "nmod"),
        (".", "PUNCT", 2, "punct"),
    ]
    lines = [
        f"{n}\t{form}\t{form.lower()}\t{tag}\t{tag}\t_\t{head}\t{relation}\t_\t"
        f"{'SpaceAfter=No' if n == 7 else '_'}"
        for n, (form, tag, head, relation) in enumerate(words, 1)
    ]
    if contracted:
        lines.insert(4, "5-6\tdel" + "\t_" * 8)
    text = f"{name} {verb} the {noun} {'del' if contracted else 'of the'} Sol."
    return "\n".join([f"# text = {text}", *lines, "", ""])


@pytest.fixture(scope="session")
def stanza_dir(tmp_path_factory):
    """A real pipeline for `en`, trained on 54 made-up sentences."""
    folder = tmp_path_factory.mktemp("stanza")
    choices = product(
        ["Ana", "Omar", "Li"], ["saw", "built", "left"], ["tower", "bridge", "gate"], [True, False]
    )
    (folder / "treebank.conllu").write_text("".join(treebank_sentence(*choice) for choice in choices))
    small_pipeline.main(folder / "treebank.conllu", folder / "models", steps=20, width=32)
    return folder / "models"
