# Both papers' studies, as files under $(PAPERS). A data set that $(DATA) lacks is skipped.
PAPERS ?= results/papers
# make runs the jobs in parallel, so each uses one thread.
RUN = mkdir -p $(@D) && $(TEMPNET) $1 --quiet --threads 1
CODE := $(SOURCES) reproduce/papers.mk | $(INSTALLED)
present = $(foreach name,$1,$(if $(wildcard $(DATA)/$(file.$(name))),$(name)))

# Nadini et al. (2020) on synthetic networks.
AUTOCORRELATIONS := --methods eadm,eadm-1,svn,tfm --vary autocorrelation=0,0.2,0.4,0.6,0.8,1
INTERVALS := --methods eadm,eadm-1,svn,tfm --vary intervals=1,2,5,10,20,50,100,500
INTERVAL_COUNTS := --methods eadm-r --intervals 20 --vary guessed-intervals=1,2,5,10,20,50,100,500,4000
SPARSE := --intervals 20 --min-activity 0.004 --preponderance 0.002
NO_BACKBONE := --backbone-fraction 0 --repeats 200
study.table-1 := --methods svn,tfm,tfm-rhythm,eadm-1,eadm-r,eadm-bb,eadm-nodes,eadm --vary preponderance=0.025,0.01
study.figure-2-autocorrelation := $(AUTOCORRELATIONS)
study.figure-2-intervals := $(INTERVALS)
study.figure-3-autocorrelation := $(AUTOCORRELATIONS) --preponderance 0.01
study.figure-3-intervals := $(INTERVALS) --preponderance 0.01
study.figure-7 := --methods eadm-1,tfm --backbone-fraction 0 --intervals 1 --vary nodes=10,20,50,100,200,500
study.figure-8-dense := $(INTERVAL_COUNTS)
study.figure-8-sparse := $(INTERVAL_COUNTS) $(SPARSE)
# The two cases that the paper's method fails on.
study.shuffled := --methods eadm-bb,eadm-nodes,eadm --shuffle-activities
study.sparse := --methods eadm-bb,eadm-nodes,eadm $(SPARSE)
study.null-shuffled := --methods eadm-bb,eadm-nodes,eadm,etfm --shuffle-activities $(NO_BACKBONE)
study.null-lasting-steps := --methods eadm-bb --mean-duration 3 $(NO_BACKBONE)
study.null-lasting-episodes := --methods eadm-bb,eadm-nodes --mean-duration 3 --count episodes $(NO_BACKBONE)
STUDIES := $(sort $(patsubst study.%,$(PAPERS)/synthetic/%.csv,$(filter study.%,$(.VARIABLES))))

$(STUDIES): $(PAPERS)/synthetic/%.csv: $(CODE)
	$(call RUN,compare synthetic) $(study.$*) -o $@ --plot $(@:.csv=.png)

# Nadini et al. (2020) on the seven data sets of their Table 2.
CONTACTS := --resolution 20s,1min,5min,15min --drop-empty-steps
MESSAGES := --resolution 15min,1h,1d,1w
file.primary-school := primaryschool.csv.gz
file.high-school := highschool_2011.csv.gz
file.museum := museum
file.enron := enron.csv.gz
file.email := email-Eu-core-temporal.txt.gz
file.message := CollegeMsg.txt.gz
file.stack-overflow := sx-mathoverflow.txt.gz
sweep.primary-school := $(CONTACTS)
sweep.high-school := $(CONTACTS)
sweep.museum := --resolution 1min,5min,15min,30min --drop-empty-steps
sweep.enron := $(MESSAGES) --since 1998-01-01 --origin first
sweep.email := $(MESSAGES)
sweep.message := $(MESSAGES)
sweep.stack-overflow := $(MESSAGES)
SWEEPS := $(patsubst %,$(PAPERS)/real/%.csv,$(call present,primary-school high-school museum enron email message stack-overflow))
TIMELINES := $(patsubst %,$(PAPERS)/figure-4/%.csv,$(call present,primary-school museum))

.SECONDEXPANSION:
$(SWEEPS): $(PAPERS)/real/%.csv: $(DATA)/$$(file.$$*) $(CODE)
	$(call RUN,compare methods) $< $(sweep.$*) --methods eadm-bb,eadm-1,svn,tfm,tfm-rhythm,eadm-nodes \
	  -o $@ --summary $(@:.csv=.json) --plot $(@:.csv=.png)

$(TIMELINES): $(PAPERS)/figure-4/%.csv: $(DATA)/$$(file.$$*) $(CODE)
	$(call RUN,partition) $< --method bb --resolution 15min --drop-empty-steps -o $@ --plot $(@:.csv=.png)

# Bagrow & Lehmann (2021). A case is a data set and a resolution.
file.ants_30s := ants.csv
file.hospital_1h := hospital_lyon_contacts.dat.gz
file.hospital_10min := hospital_lyon_contacts.dat.gz
file.manufacturing_1d := out.radoslaw_email.gz
file.high-school_30min := highschool_2011.csv.gz
file.college_1d := CollegeMsg.txt.gz
CASES := $(addprefix $(PAPERS)/recovery/,$(call present,ants_30s hospital_1h hospital_10min manufacturing_1d high-school_30min college_1d))
ESTIMATES := $(foreach method,least-norm lasso sparse learned totals,$(CASES:=/$(method).parquet))
SCORES := $(ESTIMATES:.parquet=-scores.csv)

$(CASES:=/network.csv): $(PAPERS)/recovery/%/network.csv: $(DATA)/$$(file.$$*) $(CODE)
	$(call RUN,aggregate) $< --resolution $(lastword $(subst _, ,$*)) -o $(@D)

$(ESTIMATES): %.parquet: $$(@D)/network.csv
	$(call RUN,recover) $(@D)/node_activity.csv --network $< $(if $(filter totals,$(*F)),--method learned --totals,--method $(*F)) \
	  -o $@ --tie-strengths $*-ties.csv --summary $*.json

$(SCORES): %-scores.csv: %.parquet
	$(call RUN,compare activities) $(@D)/edge_activity.csv $< -o $@ --by-step $*-steps.csv --plot $*.png

$(PAPERS)/recovery/figures.png: reproduce/recovery_figures.py $(SCORES)
	$(BIN)/python $< $@ $(CASES)

# Their Table 1, on networks without the weak links.
file.ants := ants.csv
file.hospital := hospital_lyon_contacts.dat.gz
file.manufacturing := out.radoslaw_email.gz
file.college := CollegeMsg.txt.gz
TABLE_ROWS := $(patsubst %,$(PAPERS)/recovery-table-1/%.csv,$(call present,hospital ants manufacturing college))

$(TABLE_ROWS): $(PAPERS)/recovery-table-1/%.csv: $(DATA)/$$(file.$$*) reproduce/recovery_table.py $(CODE)
	mkdir -p $(@D) && $(BIN)/python reproduce/recovery_table.py $* $< > $@

$(PAPERS)/report.md: reproduce/report.py $(STUDIES) $(SWEEPS) $(SCORES) $(TABLE_ROWS)
	$(BIN)/python $< $(PAPERS) > $@.tmp && mv $@.tmp $@

reproduce: $(PAPERS)/report.md $(TIMELINES) $(if $(CASES),$(PAPERS)/recovery/figures.png)
