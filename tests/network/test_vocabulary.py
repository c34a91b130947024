from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from halluspan.network import backbone
from halluspan.network.backbone import BackboneFiles
from halluspan.network.cache import cache_folder
from halluspan.network.vocabulary import Tokens
from halluspan.pipeline import support_pipeline
from halluspan.records.record import Record

LETTERS = "abcé東京م"
SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]


@pytest.fixture(autouse=True)
def every_tokenizer_counts_as_large(tmp_path, monkeypatch):
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(backbone, "_LARGE_TOKENIZER_BYTES", 0)


@pytest.fixture
def files(tmp_path):
    random = Random(0)
    pieces = {"".join(random.choices(f"▁{LETTERS}x", k=random.randint(2, 6))) for _ in range(600)}
    # Whole scores make ties.
    scored = [(piece, -float(random.randint(2, 9))) for piece in ["▁", *LETTERS, *sorted(pieces)]]
    tokenizer = Tokenizer(models.Unigram([(piece, 0.0) for piece in SPECIAL] + scored, 3, False))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.add_special_tokens(SPECIAL)
    (folder := tmp_path / "backbone").mkdir()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text("{}")
    return BackboneFiles(str(folder))


def ids_of(files):
    doc = support_pipeline().doc(Record(1, "abc 東京 cab.", "", ("cabé abba.",)))
    return [read.ids.tolist() for read in files.pass_maker("context.v2").passes(doc)]


def test_the_mapped_vocabulary_cuts_any_text_as_the_whole_one_does(files):
    random, parts = Random(1), [*LETTERS * 4, *"x?\0ａ😀", "e\u0301", *SPECIAL]
    texts = [
        "".join(random.choices(parts + [" "] * spaces, k=length))
        for length in (0, 1, 5, 40, 700)
        for spaces in (0, 6)
        for _ in range(10)
    ]
    whole, mapped = files.tokenizer(), files._mapped_tokenizer()
    with ThreadPoolExecutor() as pool:
        for text, tokens in zip(texts, pool.map(lambda each: mapped.encode(each, "ab"), texts), strict=True):
            expected = whole.encode(text, "ab")
            assert tokens == tuple(getattr(expected, name) for name in Tokens._fields)


def test_a_damaged_vocabulary_is_built_again_and_none_is_needed(files):
    expected = ids_of(files)
    [path] = cache_folder().glob("*/ids.npy")
    whole = path.read_bytes()
    path.write_bytes(whole[:200].ljust(len(whole), b"\0"))
    assert ids_of(files) == expected
    assert path.read_bytes() == whole
    cache_folder().rename(cache_folder().with_name("aside"))
    cache_folder().touch()
    assert ids_of(files) == expected


def test_another_kind_of_tokenizer_is_loaded_whole(tiny_bert):
    assert BackboneFiles(str(tiny_bert))._mapped_tokenizer() is None
