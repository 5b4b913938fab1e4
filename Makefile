# `make` builds build/xstat. The other goals: demo, check, test, lint, bench, fuzz, install, uninstall, deb, clean.
# Each installs the packages that it lacks; NEED=true turns that off.

PREFIX ?= /usr/local
BUILD ?= build
NEED ?= tests/need
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
FUZZ_SECONDS ?= 300

LANGUAGE := -std=gnu17 -D_GNU_SOURCE -Isrc
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection
# jansson is small, and loading it would cost every run; libelf, libpfm4, libm and Zydis are loaded when needed.
JANSSON ?= -l:libjansson.a
LIBRARIES := $(JANSSON) -liberty
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -DARENA_CHUNK_BYTES=0
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) -pie -pthread -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS)
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
QUIET := $(if $(V),,@)

# The built-in engine translates x86-64 code, so other architectures go without it.
TRANSLATE := src/engine/translate
SOURCES := $(wildcard src/*.c src/*/*.c src/*/*/*.c $(TRANSLATE)/*.S)
SOURCES += $(if $(findstring $(SANITIZERS),$(CFLAGS)),tests/sanitizer_options.c)
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
IS_X86_64 := $(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m | sed 's/$$/-/'))
ifeq ($(IS_X86_64),)
SOURCES := $(filter-out $(TRANSLATE)/%,$(SOURCES))
FUZZ_SOURCES := $(filter-out %/ledger.c %/formats.c,$(FUZZ_SOURCES))
endif

# The runner shares the command's process, without a C library, so flags that were meant for xstat stay out.
RUNNER_FLAGS = $(LANGUAGE) $(WARNINGS) $(filter -Werror,$(CFLAGS)) -O2 -g -ffreestanding -fno-pie \
	-fno-stack-protector -fcf-protection=none -fno-asynchronous-unwind-tables -mgeneral-regs-only -mcrc32 \
	-U_FORTIFY_SOURCE $(if $(filter -fsanitize%,$(CFLAGS)),-fsanitize=undefined -fsanitize-undefined-trap-on-error)
RUNNER_LINK = $(CC) -static -nostdlib -no-pie -Wno-unused-command-line-argument \
	-Wl,-Ttext-segment=0x80000,-z,noexecstack
RUNNER_OBJECTS := $(patsubst $(TRANSLATE)/runner/%,$(BUILD)/runner-objects/%.o,$(wildcard $(TRANSLATE)/runner/*.[cS]))

OBJECTS := $(patsubst %,$(BUILD)/%.o,$(basename $(SOURCES)))
MODULES := $(filter-out %/main.o,$(OBJECTS))
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,build/fuzz/fuzz-%,$(FUZZ_SOURCES))
WORKLOADS := $(addprefix $(BUILD)/tests/,work work-fixed brood family stacks litter storm touchy jit named served libplugin.so mangled)
TESTED := xstat tests/xstat-standin tests/unit-tests

.PHONY: all demo check test lint bench fuzz install uninstall deb clean
.SECONDARY:

all:
	@$(NEED) build
	@$(SUBMAKE) $(BUILD)/xstat

demo: all
	@docs/demo $(BUILD)/xstat

check:
	@$(NEED) build test
	@$(SUBMAKE) $(addprefix build/,$(TESTED)) $(WORKLOADS)
	@tests/run quick

test:
	@$(NEED) build test deb
	@$(NEED) guest || echo "The tests under QEMU will skip."
	@$(SUBMAKE) $(addprefix build/,$(TESTED)) $(WORKLOADS)
	@$(SUBMAKE) BUILD=build/sanitized CFLAGS='$(SANITIZERS)' $(addprefix build/sanitized/,$(TESTED))
	@tests/run all

lint:
	@$(NEED) build lint
	@$(SUBMAKE) BUILD=build/strict-gcc CC=gcc CFLAGS='$(CFLAGS) -Werror' build/strict-gcc/xstat
	@$(SUBMAKE) BUILD=build/strict-clang CC=clang CFLAGS='$(CFLAGS) -Werror' build/strict-clang/xstat
	@tests/lint $(LANGUAGE)

bench:
	@$(NEED) build bench
	@$(SUBMAKE) $(addprefix build/,xstat tests/xstat-standin tests/work tests/named tests/served bench/minimal bench/race bench/calls)
	@bench/run $(ONLY)

fuzz:
	@$(NEED) build fuzz
	@$(SUBMAKE) BUILD=build/fuzz CC=clang CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(FUZZERS)
	@tests/fuzz/run $(FUZZ_SECONDS) $(FUZZERS)

COMPLETION_bash := share/bash-completion/completions/xstat
COMPLETION_zsh := share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_xstat
COMPLETION_fish := share/fish/vendor_completions.d/xstat.fish
INSTALLED := bin/xstat share/man/man1/xstat.1 $(COMPLETION_bash) $(COMPLETION_zsh) $(COMPLETION_fish)

install: all
	@$(SUBMAKE) $(addprefix $(BUILD)/completion.,bash zsh fish)
	install -D -m 755 $(BUILD)/xstat '$(DESTDIR)$(PREFIX)/bin/xstat'
	install -D -m 644 man/xstat.1 '$(DESTDIR)$(PREFIX)/share/man/man1/xstat.1'
	install -D -m 644 $(BUILD)/completion.bash '$(DESTDIR)$(PREFIX)/$(COMPLETION_bash)'
	install -D -m 644 $(BUILD)/completion.zsh '$(DESTDIR)$(PREFIX)/$(COMPLETION_zsh)'
	install -D -m 644 $(BUILD)/completion.fish '$(DESTDIR)$(PREFIX)/$(COMPLETION_fish)'

uninstall:
	rm -f $(foreach file,$(INSTALLED),'$(DESTDIR)$(PREFIX)/$(file)')

# In a copy, because dpkg-buildpackage writes beside the tree and cleans inside it.
deb:
	@$(NEED) build deb
	@rm -rf build/deb && mkdir -p build/deb/xstat
	@cp -r Makefile README.md CHANGELOG.md LICENSE src man docs debian build/deb/xstat
	@cd build/deb/xstat && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	lintian --fail-on error,warning build/deb/*.changes
	@ls build/deb/xstat_*.deb

clean:
	rm -rf build

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(QUIET)$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/runner-objects/%.o: $(TRANSLATE)/runner/%
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(RUNNER_FLAGS) -MMD -MP -c -o $@ $<

# The same addresses with their symbols, for a debugger.
$(BUILD)/runner.debug: $(RUNNER_OBJECTS)
	$(QUIET)$(RUNNER_LINK) -o $@ $^

$(BUILD)/runner: $(RUNNER_OBJECTS) $(BUILD)/runner.debug
	$(QUIET)$(RUNNER_LINK) -s -o $@ $(RUNNER_OBJECTS)

$(BUILD)/$(TRANSLATE)/runner_image.o: $(TRANSLATE)/runner_image.S $(BUILD)/runner
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(CPPFLAGS) $(filter -fcf-protection%,$(CFLAGS)) '-DRUNNER="$(BUILD)/runner"' -c -o $@ $<

$(BUILD)/xstat: $(OBJECTS)
	$(QUIET)$(LINK) -o $@ $^ $(LIBRARIES)
	@echo "Built $@"

$(BUILD)/completion.%: $(BUILD)/xstat
	$(QUIET)$< --completion $* >$@

$(BUILD)/tests/xstat-standin: $(filter-out %/syscalls.o,$(OBJECTS)) $(BUILD)/tests/standin/kernel.o
	$(QUIET)$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/tests/unit-tests: $(MODULES) $(UNIT_OBJECTS)
	$(QUIET)$(LINK) -o $@ $^ $(LIBRARIES) $(shell pkg-config --libs check) -lm

$(BUILD)/fuzz-%: $(MODULES) $(BUILD)/tests/fuzz/%.o
	$(QUIET)$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

# Workloads are built the same way whatever CFLAGS says, so that their counts stay known.
WORKLOAD = mkdir -p $(@D) && $(CC) -D_GNU_SOURCE -O1 -g -pthread -Wl,-z,now -o $@ $<

$(BUILD)/tests/work $(BUILD)/tests/work-fixed: tests/workloads/work.c tests/workloads/known.h
	$(QUIET)$(WORKLOAD) $(if $(filter %-fixed,$@),-static -no-pie)

$(BUILD)/tests/lib%.so: tests/workloads/libnamed.c tests/workloads/known.h
	$(QUIET)$(WORKLOAD) -shared -fPIC -DLIBRARY_FUNCTION=in_$(if $(filter named,$*),library,$*)

$(BUILD)/tests/named $(BUILD)/tests/served: $(BUILD)/tests/%: tests/workloads/%.c $(BUILD)/tests/libnamed.so
	$(QUIET)$(WORKLOAD) $(CPPFLAGS) -L$(@D) -lnamed -ldl '-Wl,-rpath,$$ORIGIN'

$(addprefix $(BUILD)/tests/,brood family stacks litter storm touchy jit): $(BUILD)/tests/%: tests/workloads/%.c tests/workloads/known.h
	$(QUIET)$(WORKLOAD) -ldl

$(BUILD)/tests/mangled: tests/workloads/mangled.cc tests/workloads/known.h
	$(QUIET)$(WORKLOAD) -lstdc++

$(BUILD)/bench/%: bench/%.c
	@mkdir -p $(@D)
	$(QUIET)$(COMPILE) -o $@ $<

# What the translator's tests run. `make programs ONLY=PATTERN REPEAT=N` tries it on other people's tests.
ifneq ($(IS_X86_64),)
TRANSLATED := $(BUILD)/tests/translate
WORKLOADS += $(addprefix $(TRANSLATED)/,stepper cases-fixed cases-pie cases-execstack behaviours behaviours-static exit-32)
FREESTANDING := -O1 -g -fPIE -ffreestanding -nostdlib -fno-stack-protector -mgeneral-regs-only
LAYOUT_fixed := -static -no-pie
LAYOUT_pie := -static-pie
LAYOUT_execstack := -static-pie -Wl,-z,execstack

.PHONY: workloads programs
workloads: $(WORKLOADS)

programs: all
	@tests/translate/programs '$(ONLY)' $(REPEAT)

$(TRANSLATED)/stepper: tests/translate/stepper.c
	$(QUIET)$(WORKLOAD)

$(TRANSLATED)/cases-%: $(wildcard tests/translate/cases/*)
	@mkdir -p $(@D)
	$(QUIET)$(CC) -D_GNU_SOURCE $(FREESTANDING) $(LAYOUT_$*) -o $@ $(filter %.c %.S,$^)

$(TRANSLATED)/behaviours $(TRANSLATED)/behaviours-static: $(wildcard tests/translate/behaviours/*) tests/workloads/known.h
	@mkdir -p $(@D)
	$(QUIET)$(CC) -D_GNU_SOURCE -O1 -g -pthread -o $@ $(filter %.c %.cc,$^) -lstdc++ $(if $(filter %-static,$@),-static -s)

$(TRANSLATED)/exit-32: tests/translate/exit-32.s
	@mkdir -p $(@D)
	$(QUIET)$(CC) -m32 -nostdlib -static -o $@ $<
endif

-include $(wildcard $(BUILD)/src/*.d $(BUILD)/src/*/*.d $(BUILD)/src/*/*/*.d $(BUILD)/tests/*/*.d \
	$(BUILD)/runner-objects/*.d)
