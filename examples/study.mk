# A study as a Makefile: a backbone for each method, and how far they agree.
#   make -j2 -f examples/study.mk EVENTS=sample_data/contacts.csv RESOLUTION=1
# tempnet writes each file whole or not at all, so an interrupted study resumes where it stopped.
METHODS ?= eadm-bb eadm-nodes svn disparity
OUT ?= results/study

$(OUT)/agreement.csv: $(METHODS:%=$(OUT)/backbone-%.csv)
	tempnet compare backbones $^ -o $@ --plot $(OUT)/agreement.png

$(OUT)/backbone-%.csv: $(EVENTS)
	mkdir -p $(OUT)
	tempnet backbone $^ --method $* --resolution $(RESOLUTION) -o $@ --summary $(@:.csv=.json)
