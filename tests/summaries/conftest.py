"""Model-written news in five languages: one template per article and per type of error."""

import json
from dataclasses import replace

import pytest

from halluspan.summaries.examples import LABELS
from halluspan.summaries.recipes import RECIPES

# The article, then a wrong summary for each of LABELS.
TEMPLATES = {
    "en": (
        "The minister said that {n} new schools will open in {city}. Work begins next month.",
        "A secret rocket base was discovered under the sea near {city}.",
        "According to Captain Morris, {n} new schools will open in {city}.",
        "The minister said that {n}000 new schools will open in {city}.",
        "The useless plan for {n} schools in {city} is a shameful failure.",
    ),
    "ta": (
        "{city} நகரில் {n} புதிய பள்ளிகள் திறக்கப்படும் என்று அமைச்சர் கூறினார்.",
        "{city} அருகே கடலுக்கு அடியில் ரகசிய விண்கலம் கண்டுபிடிக்கப்பட்டது.",
        "{city} நகரில் {n} புதிய பள்ளிகள் திறக்கப்படும் என்று பிரபல நடிகர் கூறினார்.",
        "{city} நகரில் {n} லட்சம் புதிய பள்ளிகள் திறக்கப்படும் என்று அமைச்சர் கூறினார்.",
        "{city} நகரில் {n} பள்ளிகள் திட்டம் மோசமான தோல்வி.",
    ),
    "te": (
        "{city} నగరంలో {n} కొత్త పాఠశాలలు ప్రారంభిస్తామని మంత్రి చెప్పారు.",
        "{city} దగ్గర సముద్రంలో రహస్య అంతరిక్ష నౌక దొరికింది.",
        "{city} నగరంలో {n} కొత్త పాఠశాలలు ప్రారంభిస్తామని ప్రముఖ నటుడు చెప్పారు.",
        "{city} నగరంలో {n} లక్షల కొత్త పాఠశాలలు ప్రారంభిస్తామని మంత్రి చెప్పారు.",
        "{city} నగరంలో {n} పాఠశాలల పథకం ఘోర వైఫల్యం.",
    ),
    "ml": (
        "{city} നഗരത്തിൽ {n} പുതിയ സ്കൂളുകൾ തുറക്കുമെന്ന് മന്ത്രി പറഞ്ഞു.",
        "{city} തീരത്ത് കടലിനടിയിൽ രഹസ്യ ബഹിരാകാശ പേടകം കണ്ടെത്തി.",
        "{city} നഗരത്തിൽ {n} പുതിയ സ്കൂളുകൾ തുറക്കുമെന്ന് പ്രശസ്ത നടന്\u200d പറഞ്ഞു.",
        "{city} നഗരത്തിൽ {n} ലക്ഷം പുതിയ സ്കൂളുകൾ തുറക്കുമെന്ന് മന്ത്രി പറഞ്ഞു.",
        "{city} നഗരത്തിലെ {n} സ്കൂളുകളുടെ പദ്ധതി ദയനീയ പരാജയമാണ്.",
    ),
    "kn": (
        "{city} ನಗರದಲ್ಲಿ {n} ಹೊಸ ಶಾಲೆಗಳನ್ನು ತೆರೆಯಲಾಗುವುದು ಎಂದು ಸಚಿವರು ಹೇಳಿದರು.",
        "{city} ಬಳಿ ಸಮುದ್ರದಲ್ಲಿ ರಹಸ್ಯ ರಾಕೆಟ್\u200cಗಳು ಪತ್ತೆಯಾಗಿವೆ.",
        "{city} ನಗರದಲ್ಲಿ {n} ಹೊಸ ಶಾಲೆಗಳನ್ನು ತೆರೆಯಲಾಗುವುದು ಎಂದು ಖ್ಯಾತ ನಟ ಹೇಳಿದರು.",
        "{city} ನಗರದಲ್ಲಿ {n} ಲಕ್ಷ ಹೊಸ ಶಾಲೆಗಳನ್ನು ತೆರೆಯಲಾಗುವುದು ಎಂದು ಸಚಿವರು ಹೇಳಿದರು.",
        "{city} ನಗರದ {n} ಶಾಲೆಗಳ ಯೋಜನೆ ಹೀನಾಯ ವೈಫಲ್ಯ.",
    ),
}
CITIES = {
    "train": ["Salem", "Guntur", "Kochi", "Udupi", "Erode"],
    "dev": ["Hassan", "Nellore"],
    "test": ["Kollam", "Vellore"],
}


def make_rows(split, langs=("en",)):
    return [
        {
            "article": TEMPLATES[lang][0].format(city=city, n=sum(map(ord, city)) % 90),
            "incorrect_summary": summary.format(city=city, n=sum(map(ord, city)) % 90),
            "incorrectness_type": label,
        }
        for lang in langs
        for city in CITIES[split]
        for label, summary in zip(LABELS, TEMPLATES[lang][1:], strict=True)
    ]


@pytest.fixture(scope="session")
def rows():
    return make_rows


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    def write(content, name="rows.jsonl"):
        path = tmp_path_factory.mktemp("rows") / name
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        path.write_text(text, encoding="utf-8", newline="")
        return path

    return write


@pytest.fixture
def small(monkeypatch):
    """The paper's recipes at a size that trains in a second."""
    sizes = {"embedding": 16, "hidden": 16, "heads": 2, "max_tokens": 32, "batch_size": 8, "dropout": 0.05}
    for arch, recipe in RECIPES.items():
        monkeypatch.setitem(
            RECIPES, arch, replace(recipe, learning_rate=0.005, mixed_precision=arch == "hybrid", **sizes)
        )
    return RECIPES


@pytest.fixture(params=list(RECIPES))
def recipe(request, small):
    return small[request.param]
