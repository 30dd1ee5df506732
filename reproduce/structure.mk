# The error rate and the power of --group, --signed and triads, as files under $(STRUCTURE).
STRUCTURE ?= results/structure
STRUCTURE_STUDIES := $(patsubst %,$(STRUCTURE)/family-%.csv,constant shuffled lasting) \
  $(if $(call present,primary-school),$(STRUCTURE)/school.csv)

$(STRUCTURE_STUDIES): $(STRUCTURE)/%.csv: reproduce/structure.py reproduce/null_families.py $(CODE)
	mkdir -p $(@D) && OPENBLAS_NUM_THREADS=1 $(BIN)/python -m reproduce.structure $* $@

$(STRUCTURE)/report.md: $(STRUCTURE_STUDIES)
	$(BIN)/python -m reproduce.structure report $(@D) > $@.tmp && mv $@.tmp $@

reproduce: $(STRUCTURE)/report.md
