# `make` builds build/xstat. The other goals: demo, test, lint, bench, fuzz, install, uninstall, deb, clean.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat-security
LANGUAGE := -std=gnu17 -D_GNU_SOURCE -Isrc
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection
LINKING := -pie -pthread -Wl,-z,relro,-z,now,--as-needed
LIBRARIES := -lelf -ljansson -liberty -ldl -lm
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -DARENA_CHUNK_BYTES=0

SOURCES := $(wildcard src/*.c src/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
JOBS := -j$(shell nproc)

all: needs-build
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,$(JOBS)) $(BUILD)/xstat

$(BUILD)/xstat: $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LINKING) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
needs-build:
