PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# In this order: the cluster that test_drills.py starts lives until pytest ends.
DRILLS := $(patsubst %,tests/drills/test_%.py,signals one_machine growing drills)

.PHONY: install demo test drills bench lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/anaume demo --out runs/demo

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "not slow" -n 2 --dist loadfile --no-loadscope-reorder

# Linux only: the drills get a network and mounts of their own.
drills: $(INSTALLED)
	$(BIN)/pytest -m slow
	unshare --map-root-user --net --mount sh -c 'ip link set lo up && $(BIN)/pytest $(DRILLS)'

# make bench CORPUS=FOLDER_OF_TXT [LLADA=CLONE_OF_LLADA/generate.py]
bench: $(INSTALLED)
	@test -d "$(CORPUS)" || { echo "name a folder of Japanese .txt files: make bench CORPUS=DIR"; exit 2; }
	$(BIN)/pip install --quiet -c constraints.txt -e '.[bench]'
	$(BIN)/anaume tasks "$(CORPUS)" --unit paragraph --blank-choice paper --overwrite --out runs/bench/tasks
	$(BIN)/anaume tasks "$(CORPUS)" --unit paragraph --max-chars 80 --max-blanks 1 --min-blank-chars 4 \
		--blank-choice paper --overwrite --out runs/bench/blanks
	$(BIN)/python -m bench.tasks "$(CORPUS)"
	$(BIN)/anaume tasks bench/written/laboratory.jsonl --questions 12 --draws 4 --max-blanks 1 --max-chars 150 \
		--validation-share 0 --overwrite --out runs/bench/questions
	$(BIN)/python -m bench.lora runs/bench/questions
	$(BIN)/python -m bench.orders runs/bench/blanks $(if $(LLADA),--llada "$(LLADA)")
	$(BIN)/python -m bench.quiz runs/bench/tasks
	$(BIN)/python -m bench.coconut
	$(BIN)/python -m bench.trial runs/bench/blanks
	$(BIN)/python -m bench.scale memory
	$(BIN)/python -m bench.rank_memory
	$(BIN)/python -m bench.scale text "$(CORPUS)"
	$(BIN)/python -m bench.scale files
