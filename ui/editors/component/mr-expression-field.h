/* An expression, saved and checked while it is typed. */
#pragma once

#include "editors/component/mr-form-field.h"

#define MR_TYPE_EXPRESSION_FIELD (mr_expression_field_get_type ())
G_DECLARE_FINAL_TYPE (MrExpressionField, mr_expression_field, MR, EXPRESSION_FIELD, MrFormField)

typedef enum
{
  MR_WRITES_VALUE,
  MR_WRITES_CONDITION, /* one that can be put together by picking */
  MR_WRITES_MATCH,     /* the condition of a join or lookup, which can be proposed */
  MR_WRITES_SUMMARY,   /* with aggregates */
  MR_WRITES_WINDOW,
  MR_WRITES_SCOPE, /* over the component's own columns */
  MR_WRITES_CONSTANT,
  MR_WRITES_NATIVE,
  MR_WRITES_TYPE, /* these two are for items that hold no expression */
  MR_WRITES_NOTHING,
} MrWriting;

GtkWidget *mr_expression_field_new (MrSubject *subject, MrSlot slot, const char *title,
                                    MrWriting writing);
