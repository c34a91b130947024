"""Where the public data lives: every URL pinned to a commit, with its SHA-256 where that is known."""

import csv
from dataclasses import dataclass, field
from pathlib import Path

_RAW = "https://raw.githubusercontent.com"
_MUSHROOM = f"{_RAW}/Helsinki-NLP/mu-shroom/7fea78a0e5af887d196931721147ace5b4c4d9a8/splits"
_FAKESUMM = f"{_RAW}/anonymousgithubacc/FakeSumm_Dataset/d874e907c2b9cef49e5a1e899ecbf90f4d7b1734"
_UCSC = (
    "https://github.com/nlp-ucsc/semeval-2025-task3/archive/b82eeb6177940b5eaaeb4e8aeecd314ebfe5316b.tar.gz"
)

_VAL = {
    "ar": "65942384caa036f69b9feddd82c72ca268a466a9522424af362df62893432c15",
    "de": "47765639d1e8057a726c45331808058e732ff5ec11c4a95a9d8f95bf500856d4",
    "en": "e629e5e085011f22b396b222538b0a21f5aae0b634798c4d0143bb58026cee4b",
    "es": "7803830bd6fe83ecfbdeb87c92b12d9320fc58f11122ada8d21532e46fdda643",
    "fi": "dc1dcd989a8c7d8b87d4e12a29c4609994ee49022b468968e3b0aa3cae4f8c4c",
    "fr": "9fc2fbd52b1f994c3ee5e4e206d2e8a40a63a5b058e23033460769843150002f",
    "hi": "322fa994a65230187df2dc7d96062d96a72a327c32c3d84ca8a45e8699b14609",
    "it": "619e126c91a62d1a26f9a7fdf520efeeae3d447df64638ae91f1b4038ae5a5c0",
    "sv": "7851d2cbeb60e289b767da292a3c6e81cd0c2e7aeaf91bc02d438550b9d2d508",
    "zh": "fd751f8b3fad3727205f5b95b16200d9c7db339bc736d996aa057ffe409844ed",
}
_TRAIN: dict[str, str | None] = {
    "en": "3bfc9196c427996787fc304ec43a5b118e57dc0966749f5de36031af67c4c45c",
    "es": "b243ce424d23ef99a807ed4055bbc663e3229e49515169ca15f0f11b032b19a4",
    "fr": None,
    "zh": "b77fe06c6acfa76b397eb4e946e3558c2f3449b18bae2e9ce8e819fab7cb2351",
}
_TEST = {
    "ar": "f15c2404a5d19c2a5ee490a1cbfad455174a6d570ebd499e2ed10b754c58f756",
    "ca": "ba994ea3fc0b2d5906fa4b6b0db778e02ab68b00edf51f182cb01ec89dd918df",
    "cs": "da9dbaea5278279b2990a485af22509294a9101684ff1d7e89ae3448b1ea933d",
    "de": "52c0b09bb47d6ff97080b629071fd11fd1a7c6ac12b019cbbf002128cba243c9",
    "en": "758df17a159bb1c75adb7e7ef6900a3903a56a6d803195770ec73ea2f0c45131",
    "es": "defdf802bca9d76267e7b5682e89045014f13907527486f2e0697dea9ec9ae24",
    "eu": "7fd05535cd910cbd0d3467ae810686f15df159bc5f6c6c2c7ae3aa6526fe5927",
    "fa": "c9e367c6f6c8967c91ae1f14ae65b891698ce2279f890e23fad8ed3861de4f57",
    "fi": "a32a8f54333325e5129cd6a8ce78d0114c661edda7a18aee2146745c540cabb1",
    "fr": "9ddf53682e10d1610cae58c7bfd39d9d553b58e30e0582826718aadeae8d3ade",
    "hi": "6ca70f9ce4cd174f524e85ee5a813b20a1df1e7349f9f0926530aa59ee0c489d",
    "it": "de4de2ff6ca9bf350cce8beca494ac2fd575aafdd15b838bf341adafe405c2db",
    "sv": "b2e2957254db801d4f1f62046e328e067c9f4772b70d9d780f69dd377474f752",
    "zh": "4a8149cbb7ec08a4e94c5b5b44cfd82e8cb553c5417b0ff59696392c08785f7b",
}
_ERROR_TYPES = {
    "fabrication": "bf4c5d9abbcba2b4b86fc56a2d7ed5e571db9a8b3fcc4750176266f3662730ad",
    "false_attribution": "322d1653ef2c6aee90fa4acef4e53018e8e51d754979204c75858c46c223f145",
    "incorrect_quantities": "ed9bdad8b34acb96adda06405bef2080e43ecca13d854f29cc96e15e582441fc",
    "misrepresentation": "ebd8f525899c1d38f814512b6601d49d5dda85f9e73189881271e50605ad8eb9",
}


@dataclass(frozen=True)
class Source:
    url: str
    sha256: str | None


@dataclass(frozen=True)
class Sources:
    """`mushroom` is keyed by the path below the mushroom folder, `fakesumm` by the type of error, and
    `real_answers` by the path below the data folder."""

    mushroom: dict[str, Source]
    fakesumm: dict[str, Source]
    evidence: Source
    real_answers: dict[str, Source] = field(default_factory=dict)


def pinned_sources() -> Sources:
    mushroom = {}
    for split, upstream, ending, checksums in (
        ("val", "val/v2", "val.v2.extra", _VAL),
        ("train", "train/v1", "train_nolabel.v1", _TRAIN),
        ("test", "test_labeled/v1", "tst.v1.extra", _TEST),
    ):
        for lang, sha256 in checksums.items():
            name = f"mushroom.{lang}-{ending}.jsonl"
            mushroom[f"{split}/{name}"] = Source(f"{_MUSHROOM}/{upstream}/{name}", sha256)
    fakesumm = {
        kind: Source(f"{_FAKESUMM}/fakesumm_{kind}.json", sha256) for kind, sha256 in _ERROR_TYPES.items()
    }
    with Path(__file__).with_name("real_answers.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        real_answers = {row["name"]: Source(row["url"], row["sha256"] or None) for row in rows}
    return Sources(mushroom, fakesumm, Source(_UCSC, None), real_answers)
