/* The short forms of a rule's condition. Private to core/model. */
#pragma once

#include "sql/mr-select.h"

typedef struct
{
  GPtrArray *columns;    /* strings, as are @referenced */
  char *parent;          /* NULL: the columns are unique */
  GPtrArray *referenced; /* may be empty */
} MrRuleForm;

/* Returns: (transfer full) (nullable): NULL for any other condition. */
MrRuleForm *mr_rule_form_parse (const char *condition);
char *mr_rule_form_to_string (const MrRuleForm *self);
void mr_rule_form_free (MrRuleForm *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrRuleForm, mr_rule_form_free)

/* Returns: (transfer full): the name of a datastore as it is typed after FROM. */
char *mr_format_table (const char *name);

/* Any other condition is parsed after this text, which the spans count. */
#define MR_RULE_PREFIX "SELECT "
/* Returns: (transfer full): a SELECT of just one expression. */
MrSelect *mr_rule_parse (const char *condition, GError **error);
