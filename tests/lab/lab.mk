# The programs that tests/lab/run puts in every guest.
LAB_TOOLS = $(BUILD)/tests/lab/tools

$(LAB_TOOLS)/duty $(LAB_TOOLS)/hog: %: %.o $(LAB_TOOLS)/raw.o
	$(LINK) $^

$(LAB_TOOLS)/loop $(LAB_TOOLS)/rewind: %: %.o
	$(LINK) $^

$(LAB_TOOLS)/poller: %: %.o
	$(LINK) $^ -lpcp

-include $(wildcard $(LAB_TOOLS)/*.d)
