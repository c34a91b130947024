# Every target sets up what it needs. The stages resume, and skip work that is done.
PYTHON ?= python3
BIN := .venv/bin
PY := $(BIN)/python
RUNS = data/runs/$(if $(wildcard data/downloads/mushroom/val),downloads,sample)
# How `make label` labels the train split, such as LABELLER='--model gpt-5.4-mini'.
LABELLER ?= --teacher full

.NOTPARALLEL:
.PHONY: install demo test data preprocess label pairs answers workings all models fast-model full-model second-opinion annotators ship benchmark speed

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PY) -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(PY) --editable .
	touch $@

# Without a GPU, get torch without its gigabytes of CUDA, if PyTorch's own index can be reached.
.venv/.all: .venv/.base
	command -v nvidia-smi >/dev/null || $(PY) -m pip install --quiet --retries 0 --timeout 10 \
		--extra-index-url https://download.pytorch.org/whl/cpu 'torch==2.13.0'
	$(BIN)/uv pip install --quiet --python $(PY) --editable '.[all]'
	touch $@

install: .venv/.all

demo: .venv/.base
	$(BIN)/halluspan detect data/sample/demo.jsonl --model fast --show

test: install
	.ci/system-packages
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PY) -m pytest

data: install
	$(PY) -m preprocessing.download $(if $(FROM),--from '$(FROM)')

preprocess: install
	$(PY) -m preprocessing.annotate $(if $(STANZA_DIR),--stanza-dir '$(STANZA_DIR)')

label: install
	$(PY) -m autolabel $(LABELLER)

pairs: install
	$(PY) -m autolabel.synthetic

answers: install
	$(PY) -m autolabel.answers

all: preprocess label pairs answers
	$(PY) -m encoder.train --extra $(RUNS)/labelled/train.jsonl
	$(PY) -m tabular.optimize --extra $(RUNS)/labelled/train.jsonl
	$(BIN)/halluspan detect data/$(notdir $(RUNS))/mushroom/test --model $(RUNS)/model --mode contest \
		--evidence data/$(notdir $(RUNS))/evidence/test.jsonl --output-dir $(RUNS)/submission
	$(PY) eval/iou.py data/$(notdir $(RUNS))/mushroom/test $(RUNS)/submission

# Whose annotator judge a rebuilt model keeps. After `make annotators`, give ANNOTATORS=RUNS/annotator-.
ANNOTATORS ?=

workings: pairs answers
	$(PY) -m encoder.workings

fast-model: workings
	$(PY) -m tabular.optimize --annotator-from $(ANNOTATORS)fast --no-encoder --trials 1 -o $(RUNS)/fast

full-model: workings
	$(PY) -m encoder.train --judge support
	$(PY) -m tabular.optimize --annotator-from $(ANNOTATORS)full --trials 1 -o $(RUNS)/full

models: fast-model full-model

second-opinion: install
	$(PY) -m encoder.second_opinion --model $(RUNS)/full
	$(PY) -m tabular.second_opinion --model $(RUNS)/full -o $(RUNS)/full

annotators: pairs answers
	$(PY) -m tabular.optimize --no-encoder --family lightgbm -o $(RUNS)/annotator-fast
	$(PY) -m encoder.train --depth frozen
	$(PY) -m tabular.optimize --keep lightgbm -o $(RUNS)/annotator-full
	$(PY) -m tabular.optimize --logits-only --family lightgbm --no-ensemble --trials 2 -o $(RUNS)/logits

# The only target that replaces the shipped models.
ship:
	test -d data/runs/downloads/fast -a -d data/runs/downloads/full
	rm -rf halluspan/models/fast halluspan/models/full
	cp -R data/runs/downloads/fast data/runs/downloads/full halluspan/models/

benchmark: annotators
	$(PY) -m eval.benchmark
	$(PY) -m eval.adapting --model full
	$(PY) -m eval.streaming --model full
	$(PY) -m eval.speed
	$(PY) -m eval.load
	$(PY) -m eval.odd_inputs
	$(PY) -m eval.saved_page
	$(PY) -m encoder.ablation
	$(PY) -m encoder.train --preset paper
	$(PY) -m tabular.teacher_study
	$(PY) -m autolabel.benchmark
	$(PY) -m eval.summaries

speed: install
	$(PY) -m eval.speed
