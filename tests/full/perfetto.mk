# SPDX-License-Identifier: GPL-2.0
# `make timeline-picture` takes docs/timeline.png again.

.PHONY: timeline-picture
timeline-picture: test-deps all
	tests/full/perfetto.py docs/timeline.png
