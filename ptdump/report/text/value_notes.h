/* SPDX-License-Identifier: GPL-2.0 */
/* Says what limited the values that a question has shown. */
#ifndef PTD_REPORT_TEXT_VALUE_NOTES_H
#define PTD_REPORT_TEXT_VALUE_NOTES_H

#include "query/question.h"

void ptd_warn_of_values(const struct ptd_question *question);

#endif
