# `make deb` leaves a Debian package in $(BUILD). It works on a copy of the sources, because debhelper
# writes into the tree that it builds.
DEB_TREE = $(BUILD)/deb/pmdaperfevent
DEB_SOURCES = Makefile mk src pmda conf completion debian $(wildcard man docs README.md CHANGELOG.md)

.PHONY: deb
deb:
	$(RM) -r $(BUILD)/deb
	mkdir -p $(DEB_TREE)
	cp -a $(DEB_SOURCES) $(DEB_TREE)
	cd $(DEB_TREE) && env -u BUILD -u PREFIX -u DESTDIR -u MAKEFLAGS -u MAKELEVEL -u MFLAGS \
		dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	mv $(BUILD)/deb/*.deb $(BUILD)
