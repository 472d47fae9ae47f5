/* What a worker needs of a document, to act on one of its objects. */
#pragma once

#include "common/mr-document.h"

typedef struct
{
  gpointer widget; /* (nullable): weak, and for the main thread */
  MrProject *project;
  char *name;
  MrRunOptions options;
  gpointer data; /* (nullable) */
  GDestroyNotify free_data;
  MrDocument *held; /* (nullable) */
} MrErrand;

MrErrand *mr_errand_new (MrDocument *document, const char *name, gpointer widget);
/* Takes @data. Returns: @self. */
MrErrand *mr_errand_carry (MrErrand *self, gpointer data, GDestroyNotify free_data);
/* For an errand that writes: it holds @document until it is freed. Returns: @self. */
MrErrand *mr_errand_hold (MrErrand *self, MrDocument *document);
void mr_errand_free (gpointer data);
