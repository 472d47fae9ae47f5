/* An entry for each :parameter of a statement. Signals: changed (), and submitted () on Enter. */
#pragma once

#include "common/mr-ui.h"
#include "run/query/mr-asking.h"

#define MR_TYPE_PARAMETER_BAR (mr_parameter_bar_get_type ())
G_DECLARE_FINAL_TYPE (MrParameterBar, mr_parameter_bar, MR, PARAMETER_BAR, AdwBin)

/* A parameter that comes back has its earlier value. */
void mr_parameter_bar_follow (MrParameterBar *self, const char *sql);
/* An empty entry is NULL, which is good enough to check a statement. */
void mr_parameter_bar_bind (MrParameterBar *self, MrAsking *asking);
/* Fails, and takes the focus there, if one has neither a value nor its tick for NULL. */
gboolean mr_parameter_bar_require (MrParameterBar *self, GError **error);
