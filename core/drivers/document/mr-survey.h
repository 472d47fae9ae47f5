/* Finds the datastores of some documents, from their schema, from samples, or from both. */
#pragma once

#include "drivers/document/mr-shape.h"

typedef struct _MrSurvey MrSurvey;

/* @schema (nullable) also validates the samples. @known (nullable): the MrDatastore that were
 * found earlier, whose JSON columns stay whole. */
MrSurvey *mr_survey_new (MrDocumentFormat format, MrXsd *schema, const GPtrArray *known);
void mr_survey_free (MrSurvey *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSurvey, mr_survey_free)

/* Returns: (transfer none): what takes the samples. */
MrDocumentParser *mr_survey_get_parser (MrSurvey *self);
/* After the last sample. Returns: (transfer none): the top node, for mr_flatten(). */
MrShape *mr_survey_finish (MrSurvey *self);
