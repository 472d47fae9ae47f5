/* The statements of a query, with their estimated and actual rows. */
#pragma once

#include "common/mr-ui.h"
#include "run/query/mr-asking.h"

GtkWidget *mr_explanation_new (const MrQueryAnswer *answer);
