# The error rate and the power of the default backbone method, as files under $(CALIBRATED).
CALIBRATED ?= results/calibrated
FAMILIES := constant small shuffled asynchronous visitors shifts lasting heavy-tailed sparse \
  shuffled_directed lasting_directed shuffled_bipartite lasting_bipartite
file.baboons := baboons_proximity_data.txt.gz
file.college := CollegeMsg.txt.gz
file.hospital := hospital_lyon_contacts.dat.gz
file.manufacturing := out.radoslaw_email.gz
file.bike-trips := bike_trips.csv.gz
file.ants := ants.csv
file.texts := copenhagen/sms.csv
RELABELLED := $(call present,primary-school high-school hospital baboons college email museum stack-overflow \
  manufacturing bike-trips ants texts)
CALIBRATED_STUDIES := $(FAMILIES:%=$(CALIBRATED)/family-%.csv) $(RELABELLED:%=$(CALIBRATED)/real-%.csv)

$(CALIBRATED_STUDIES): $(CALIBRATED)/%.csv: reproduce/calibrated.py reproduce/null_families.py $(CODE)
	mkdir -p $(@D) && OPENBLAS_NUM_THREADS=1 $(BIN)/python -m reproduce.calibrated $* $@

$(CALIBRATED)/table-1.csv: $(CODE)
	$(call RUN,compare synthetic) --methods calibrated,eadm-bb --vary preponderance=0.025,0.01 -o $@

$(CALIBRATED)/report.md: $(CALIBRATED_STUDIES) $(CALIBRATED)/table-1.csv
	$(BIN)/python -m reproduce.calibrated report $(@D) > $@.tmp && mv $@.tmp $@

reproduce: $(CALIBRATED)/report.md
