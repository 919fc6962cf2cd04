# SPDX-License-Identifier: GPL-2.0
# make install, install-dkms, uninstall, dist, deb and rpm.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/ptdump
UNITDIR ?= $(PREFIX)/lib/systemd/system
SLEEPDIR ?= $(UNITDIR)-sleep
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
DKMSDIR ?= /usr/src/ptdump-$(PTD_VERSION)

# crash searches these two folders, whatever prefix it was built with.
CRASH_FOLDERS := /usr/lib/crash/extensions /usr/lib64/crash/extensions
ifneq ($(filter /usr /usr/local,$(PREFIX)),)
EXTENSIONDIR ?= $(word $(if $(wildcard /etc/debian_version),1,2),$(CRASH_FOLDERS))
endif
EXTENSIONDIR ?= $(PREFIX)/lib/crash/extensions

# installed ACTION: calls ACTION with each file's mode, source and folder. "fill" is a template.
define installed
$(call $(1),755,build/vmcore-ptdump,$(BINDIR))
$(call $(1),644,ptdump.so,$(EXTENSIONDIR))
$(call $(1),755,ptdump/kdump/ptdump-kdump,$(SBINDIR),fill)
$(call $(1),644,ptdump/kdump/ptdump-kdump.service,$(UNITDIR),fill)
$(call $(1),644,ptdump/kdump/ptdump-record.service,$(UNITDIR),fill)
$(call $(1),755,ptdump/kdump/ptdump-record,$(DATADIR)/ptdump,fill)
$(call $(1),755,ptdump/kdump/ptdump-record.sleep,$(SLEEPDIR),fill)
$(call $(1),644,ptdump/kdump/90-ptdump-record.rules,$(UDEVDIR),fill)
$(call $(1),755,ptdump/kdump/rhel-post-hook,$(DATADIR)/ptdump,fill)
$(call $(1),644,ptdump/kdump/suse-sysconfig,$(DATADIR)/ptdump,fill)
$(call $(1),644,ptdump/kdump/defaults,$(DATADIR)/ptdump)
$(call $(1),644,packaging/completion/vmcore-ptdump,$(DATADIR)/bash-completion/completions)
$(call $(1),644,docs/man/vmcore-ptdump.1,$(MANDIR)/man1,fill)
$(call $(1),644,docs/man/ptdump-kdump.8,$(MANDIR)/man8,fill)
$(foreach page,$(wildcard *.md),$(call $(1),644,$(page),$(DOCDIR))$(newline))
$(foreach page,$(wildcard docs/*.md),$(call $(1),644,$(page),$(DOCDIR)/docs)$(newline))
$(call $(1),644,kernel-patch/README.md,$(DOCDIR)/kernel-patch)
$(call $(1),644,kernel-patch/series/intel_pt_log.rst,$(DOCDIR)/kernel-patch/series)
endef

define newline


endef

destination = "$(DESTDIR)$(3)/$(notdir $(2))"
fill_in = sed -i 's|@BINDIR@|$(BINDIR)|g; s|@SBINDIR@|$(SBINDIR)|g; s|@DATADIR@|$(DATADIR)|g; \
	s|@VERSION@|$(PTD_VERSION)|g'
install_one = @install -v -D -m $(1) $(2) $(destination) $(if $(4),&& $(fill_in) $(destination))
remove_one = @rm -vf $(destination)

DIST_NAME := ptdump-$(PTD_VERSION)
ARCHIVE := build/$(DIST_NAME).tar.gz
PORTABLE_NAME := $(DIST_NAME)-x86_64
PORTABLE := build/$(PORTABLE_NAME).tar.gz
DEB := build/ptdump_$(PTD_VERSION)_amd64.deb
DIST_FILES := COPYING Makefile $(wildcard *.md) packages.txt ptdump.c ptdump.mk \
	docs kernel-patch packaging ptdump scripts tests

.PHONY: install install-dkms uninstall dist deb rpm

install: all
	$(call installed,install_one)
ifeq ($(filter $(CRASH_FOLDERS),$(EXTENSIONDIR)),)
	@echo "crash will find ptdump.so with CRASH_EXTENSIONS=$(EXTENSIONDIR) in its environment."
endif

# The module's source, with its links to ../common resolved.
MODULE_FILES := $(filter-out %.mod.c,$(wildcard $(addprefix kernel-patch/module/,Kbuild *.[ch])))
install-dkms:
	@install -v -D -m 644 -t "$(DESTDIR)$(DKMSDIR)" $(MODULE_FILES) kernel-patch/module/dkms.conf
	@sed -i 's/#MODULE_VERSION#/$(PTD_VERSION)/' "$(DESTDIR)$(DKMSDIR)/dkms.conf"

uninstall:
	$(call installed,remove_one)

dist: $(ARCHIVE) $(PORTABLE)
deb: $(DEB)

$(ARCHIVE): $(shell find $(DIST_FILES) -name __pycache__ -prune -o -type f -print 2>/dev/null)
	@mkdir -p build
	tar -czf $@ --sort=name --owner=0 --group=0 --exclude=__pycache__ \
		--transform 's,^,$(DIST_NAME)/,S' $(DIST_FILES)

# For systems that lack our libraries. Those are linked in, and no glibc after 2.28 is needed.
# conda-forge's compiler would have them look for libraries in its own folder.
$(PORTABLE): STAGE := $(CURDIR)/build/portable/$(PORTABLE_NAME)
$(PORTABLE): $(ARCHIVE)
	@scripts/install-packages packaging/portable-packages.txt
	rm -rf build/portable
	mkdir -p "$(STAGE)/usr/local/share/doc/ptdump"
	tar -xzf $(ARCHIVE) -C build/portable
	tools=$$(packaging/portable-tools) && \
	MAKEFLAGS= $(MAKE) -s -j$(JOBS) -C build/portable/$(DIST_NAME) install install-dkms \
		DESTDIR="$(STAGE)" PREFIX=/usr/local EXTENSIONDIR=/usr/lib64/crash/extensions \
		KDUMPFILE=no CC="$$tools/cc" CFLAGS=-O3 \
		CPPFLAGS="-isystem $$tools/include -DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD" \
		LDFLAGS="-L$$tools/lib -s -Wl,--gc-sections,--exclude-libs,ALL,--as-needed" \
		LDLIBS="-lelf -lz -llzma -lzstd -lbz2 -lZycore -l:libstdc++.a -static-libgcc -ldl" >/dev/null && \
	cp -r COPYING "$$tools/licences" "$(STAGE)/usr/local/share/doc/ptdump"
	chrpath -d "$(STAGE)"/usr/local/bin/* "$(STAGE)"/usr/lib64/crash/extensions/*
	tar -czf $@ --sort=name --owner=0 --group=0 -C build/portable $(PORTABLE_NAME)
	rm -rf build/portable

# The packages are built from the archive, as a distribution would. This also makes ptdump-dkms.
$(DEB): $(ARCHIVE)
	@scripts/install-packages packages.txt packaging/packages.txt
	rm -rf build/$(DIST_NAME)
	tar -xzf $(ARCHIVE) -C build
	cp -r packaging/debian build/$(DIST_NAME)/
	cd build/$(DIST_NAME) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	rm -rf build/$(DIST_NAME)

rpm: $(ARCHIVE)
	MAKEFLAGS= rpmbuild -bb $(RPMFLAGS) --define '_topdir $(CURDIR)/build/rpm' \
		--define '_sourcedir $(CURDIR)/build' --define '_rpmdir $(CURDIR)/build' \
		packaging/ptdump.spec
