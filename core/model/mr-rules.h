/* What the rules of a datastore mean. A condition is an expression over its columns, which may hold
 * subqueries and window functions, or one of these short forms:
 *
 *   unique (a, b)
 *   (a, b) references CONN.TABLE (x, y)      without the second list: that table's key
 *
 * A row breaks a rule where the condition is false, and not where it is NULL. */
#pragma once

#include "model/mr-analysis.h"

#define MR_RULES_MAX 500 /* of one datastore */

/* Returns: (transfer full): the analysis of a reusable mapping that reads @datastore, in place of
 * any of its name in @project, and gives its columns and then a boolean for each rule. An error
 * names the rule at fault. */
MrAnalysis *mr_rules_analyse (const MrProject *project, const MrDatastore *datastore,
                              GError **error);
/* Whether @rule, which @datastore need not have yet, is right for it. */
gboolean mr_rule_check (const MrProject *project, const MrDatastore *datastore, const MrRule *rule,
                        GError **error);

/* Returns: (transfer container) (nullable): the MrColumn of @datastore that @rule wants unique, if
 * it has that short form. */
GPtrArray *mr_rule_list_unique (const MrDatastore *datastore, const MrRule *rule);

/* The property reject-limit. */
typedef struct
{
  gboolean is_set;
  gboolean is_share;
  gint64 most; /* rows, or for a share hundredths of a per cent */
} MrRejectLimit;

/* @text may be NULL. */
gboolean mr_reject_limit_parse (const char *text, MrRejectLimit *out_limit, GError **error);

/* Whether its key numbers the versions of rows, as that of a table loaded by scd2 does. */
gboolean mr_datastore_holds_versions (const MrDatastore *datastore);

/* mr-rule-names.c */

typedef enum
{
  MR_MENTION_DATASTORE,
  MR_MENTION_COLUMN,
  MR_MENTION_VARIABLE,
} MrMentionKind;

/* @name is a datastore's full name where that is known. @holder is the datastore of a column.
 * Returns: (transfer full) (nullable): the name to write instead. */
typedef char *(*MrMentionFunc) (MrMentionKind kind, const char *name, const MrDatastore *holder,
                                gpointer data);

/* Calls @func for all that a rule of @datastore names. Without a @project, columns of other tables
 * are left out. Returns: (transfer full) (nullable): the condition, if @func changed it. */
char *mr_rule_visit (const MrProject *project, const MrDatastore *datastore, const MrRule *rule,
                     MrMentionFunc func, gpointer data);
/* Returns: (transfer full): the names of the other datastores that its rules look into. @project
 * may be NULL. */
GPtrArray *mr_rules_list_sources (const MrProject *project, const MrDatastore *datastore);
