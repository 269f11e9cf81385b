# Builds and installs liveconf. docs/install.md describes the targets and the variables.

PREFIX ?= /usr/local
PROFILE = release
CARGO ?= cargo
CARGO_TARGET_DIR ?= target

# Some shells leave the tilde in PREFIX=~/.local to the program.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
STAGE = $(CARGO_TARGET_DIR)/stage/$(PROFILE)

# Recipes read paths from the environment, where spaces and quotes need no escaping.
export CARGO CARGO_TARGET_DIR DESTDIR PREFIX STAGE

.PHONY: all install uninstall dist

all:
	@packaging/stage $(PROFILE) "$$STAGE"

# Root must not build in a user's folder, and often has no cargo. It installs what `make` built.
CANNOT_BUILD = $(SUDO_USER)$(shell command -v "$(CARGO)" >/dev/null || echo no cargo)
BUILT = $(shell test -d "$(STAGE)" && echo yes)

install: $(if $(and $(CANNOT_BUILD),$(BUILT)),,all)
	@packaging/install "$$STAGE" "$$DESTDIR$$PREFIX"

uninstall:
	@packaging/uninstall "$$DESTDIR$$PREFIX"

dist: all
	@packaging/dist "$$STAGE" "$$CARGO_TARGET_DIR/dist"
