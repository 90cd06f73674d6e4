# Builds the two commands. Installing is in mk/install.mk, and the tests' own targets in tests/.
VERSION = 2.0.0
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wformat=2
ALL_CPPFLAGS = -D_GNU_SOURCE -DPERFEVENT_VERSION='"$(VERSION)"' -Isrc -I. -I$(BUILD) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread $(WARNINGS) $(CFLAGS)
LINK = $(CC) $(ALL_CFLAGS) -Wl,--as-needed $(LDFLAGS) -o $@
LIBS = -lpcp_pmda -lpcp -lpfm -ljansson -lseccomp -lm $(LDLIBS)

COMMANDS = pmdaperfevent perfalloc
MAINS = $(COMMANDS:%=src/cli/%.c)
SOURCES = $(filter-out $(MAINS),$(sort $(wildcard src/*/*.c pmda/*.c)))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY = $(BUILD)/libperfevent.a
FAMILIES = $(sort $(wildcard conf/families/*.conf))

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/layers.checked $(COMMANDS:%=$(BUILD)/%)

$(BUILD)/layers.checked: mk/layers.awk $(wildcard src/*/*.[ch] pmda/*.[ch])
	@mkdir -p $(@D)
	@awk -f $^
	@touch $@

$(COMMANDS:%=$(BUILD)/%): $(BUILD)/%: $(BUILD)/src/cli/%.o $(LIBRARY)
	$(LINK) $^ $(LIBS)

$(LIBRARY): $(OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/src/config/builtin.o: $(BUILD)/builtin.inc
$(BUILD)/builtin.inc: mk/builtin.awk $(FAMILIES)
	@mkdir -p $(@D)
	awk -f mk/builtin.awk $(FAMILIES) </dev/null >$@

clean:
	$(RM) -r $(BUILD)

include $(sort $(wildcard mk/*.mk tests/*/*.mk))
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
