# From the SocioPatterns primary school file to a figure of the ties beyond the classes:
#   make -f examples/school_study.mk EVENTS=primaryschool.csv.gz
# The file has no header, and the columns time, id, id, class, class.
EVENTS ?= primaryschool.csv.gz
OUT ?= results/school
CONTROL ?= 5
BACKBONE = tempnet backbone $(EVENTS) --node-attributes $(OUT)/classes.csv --color class

.DELETE_ON_ERROR:
all: $(OUT)/overlap.csv

$(OUT)/classes.csv: $(EVENTS)
	mkdir -p $(OUT)
	(echo id,class; gzip -dcf $< | awk '{ print $$2 "," $$4; print $$3 "," $$5 }' | sort -u) > $@

$(OUT)/ties.gexf: $(OUT)/classes.csv
	$(BACKBONE) --isolated-nodes -o $@ --plot $(@:.gexf=.png) --summary $(@:.gexf=.json)

$(OUT)/beyond-class.gexf: $(OUT)/classes.csv
	$(BACKBONE) --group class --control $(CONTROL) -o $@ --plot $(@:.gexf=.png) --summary $(@:.gexf=.json) \
	  --events-output $(OUT)/contacts.csv

$(OUT)/overlap.csv: $(OUT)/ties.gexf $(OUT)/beyond-class.gexf
	tempnet compare backbones $^ -o $@
