/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random packets lose step with the code at once. So an input is read as a script for a toy machine,
 * whose trace and sideband fit its code except where the script breaks them.
 */
#ifndef PTD_FUZZ_STORY_H
#define PTD_FUZZ_STORY_H

#include "harness.h"

/* Plays @script, and makes fuzz_folder() a saved folder of the result. */
void story_save(struct fuzz_input script);
/* Always the same one, which is saved only once. */
void story_save_usual(void);

#endif
