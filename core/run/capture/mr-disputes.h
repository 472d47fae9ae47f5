/* The rows that both sides of a two-way pair have lately written. Values alone cannot tell in which
 * order that was, as a row may come back to what it held. So for these, each direction also applies
 * the *echoes* in its log: what the other direction has made of the row. Private to core/run. */
#pragma once

#include "base/mr-value.h"

typedef struct _MrDisputes MrDisputes;

/* @text (nullable) is from mr_disputes_to_string(). */
MrDisputes *mr_disputes_new (const char *text);
void mr_disputes_free (MrDisputes *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrDisputes, mr_disputes_free)
/* Returns: (transfer full) (nullable): NULL if they are as they were read. */
char *mr_disputes_to_string (const MrDisputes *self);

/* A row is known by this number, so that no user's value is kept. */
guint64 mr_disputes_identify (MrDisputes *self, guint table, const MrValue *row, guint n_identity);
gboolean mr_disputes_has (const MrDisputes *self, guint64 row);
/* Once there is no room, only a row that is @urgent takes the place of the oldest. */
void mr_disputes_open (MrDisputes *self, guint64 row, gboolean urgent);
/* Says that the sides were seen to agree on @row. */
void mr_disputes_settle (MrDisputes *self, guint64 row);
