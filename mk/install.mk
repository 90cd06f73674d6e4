# `make install` copies files and nothing else. The Install script that it leaves in $(AGENT_DIR) puts
# the configuration and the views among PCP's files and registers the agent. That script finds the
# rest by relative paths, so the layout below PREFIX is fixed.
PREFIX ?= /usr/local
INSTALL ?= install

INSTALL_ROOT = $(DESTDIR)$(PREFIX)
AGENT_DIR = lib/pmdaperfevent/pmdas/perfevent
SHARE_DIR = share/pmdaperfevent
COMPLETION_DIR = share/bash-completion/completions
AGENT_SCRIPTS = pmda/install/Install pmda/install/Remove
MANUALS = $(sort $(wildcard man/*.[1-9]))
manual_path = share/man/man$(subst .,,$(suffix $1))/$(notdir $1)
# What to delete, below PREFIX, to uninstall. Remove reads the same list from a file.
INSTALLED = $(COMMANDS:%=bin/%) $(COMMANDS:%=$(COMPLETION_DIR)/%) \
	$(foreach page,$(MANUALS),$(call manual_path,$(page))) $(SHARE_DIR) lib/pmdaperfevent

.PHONY: install uninstall
install: all
	$(RM) -r "$(INSTALL_ROOT)/$(SHARE_DIR)" "$(INSTALL_ROOT)/lib/pmdaperfevent"
	$(INSTALL) -D -t "$(INSTALL_ROOT)/bin" $(COMMANDS:%=$(BUILD)/%)
	$(INSTALL) -D -t "$(INSTALL_ROOT)/$(AGENT_DIR)" $(AGENT_SCRIPTS)
	$(INSTALL) -m 644 -t "$(INSTALL_ROOT)/$(AGENT_DIR)" $(filter-out $(AGENT_SCRIPTS),$(wildcard pmda/install/*))
	ln -s ../../../../bin/pmdaperfevent "$(INSTALL_ROOT)/$(AGENT_DIR)/pmdaperfevent"
	$(INSTALL) -D -m 644 -t "$(INSTALL_ROOT)/$(SHARE_DIR)/conf" conf/perfevent.conf
	$(INSTALL) -D -m 644 -t "$(INSTALL_ROOT)/$(SHARE_DIR)/conf/families" $(FAMILIES)
	set -e; for view in $(patsubst pmda/views/%,%,$(wildcard pmda/views/*/*)); do \
		$(INSTALL) -D -m 644 pmda/views/$$view "$(INSTALL_ROOT)/$(SHARE_DIR)/$$view"; done
	$(foreach page,$(MANUALS),$(INSTALL) -D -m 644 $(page) "$(INSTALL_ROOT)/$(call manual_path,$(page))" &&) :
	$(INSTALL) -D -m 644 -t "$(INSTALL_ROOT)/$(COMPLETION_DIR)" $(COMMANDS:%=completion/%)
	umask 022; printf '%s\n' $(INSTALLED) >"$(INSTALL_ROOT)/lib/pmdaperfevent/files"

uninstall:
	@if [ -z "$(DESTDIR)" ] && [ -e /etc/pcp.conf ] && \
		grep -qsF "$(PREFIX)/$(AGENT_DIR)/" "$$(sed -n 's/^PCP_PMCDCONF_PATH=//p' /etc/pcp.conf)"; then \
		echo "pmcd is using the agent; run $(PREFIX)/$(AGENT_DIR)/Remove instead" >&2; exit 1; fi
	$(RM) -r $(INSTALLED:%="$(INSTALL_ROOT)/%")
