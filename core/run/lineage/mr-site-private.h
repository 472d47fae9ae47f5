/* What the files of the site share. Pages of objects lie one folder down. */
#pragma once

#include "base/mr-error.h"
#include "base/mr-html.h"
#include "edit/mr-reference.h"
#include "model/mr-lineage.h"
#include "model/mr-workflow.h"
#include "run/lineage/mr-site.h"

typedef struct
{
  const MrProject *project;
  const char *title;
  MrLineage *lineage;
  GHashTable *paths; /* MrObject -> its page, from the top */
  GHashTable *users; /* MrObject -> an array of the mappings and workflows that name it */
  const char *up;    /* from the page being written to the top */
  GString *out;      /* that page */
} MrSite;

/* mr-site.c */

/* Returns: (transfer full) (nullable): the way to the page of an object, if there is one. */
char *mr_site_dup_href (const MrSite *self, MrObjectKind kind, const char *name);
/* Appends @name, as a link where it can be. */
void mr_site_link (MrSite *self, MrObjectKind kind, const char *name);
/* Returns: (transfer full): the id of a column's row in the page of its datastore. */
char *mr_site_dup_anchor (const char *column);
void mr_site_add_heading (MrSite *self, const char *heading);
/* Opens a table with these headings, up to a NULL. */
void mr_site_open_table (MrSite *self, const char *heading, ...) G_GNUC_NULL_TERMINATED;
void mr_site_close_table (MrSite *self);
/* Takes @svg. */
void mr_site_add_drawing (MrSite *self, char *svg);

/* mr-site-pages.c */

void mr_site_add_overview (MrSite *self);
void mr_site_add_object (MrSite *self, const MrObject *object);

/* mr-site-datastore.c */

void mr_site_add_datastore (MrSite *self, const MrDatastore *datastore);
/* The columns of @datastore that @mapping fills, and what decides its rows. */
void mr_site_add_filled (MrSite *self, const char *datastore, const char *mapping);
/* Appends a line for each edge into @field, or out of it. @mapping (nullable) picks its own. */
void mr_site_add_edges (MrSite *self, const MrLineageField *field, gboolean out,
                        const char *mapping);

/* mr-site-graphs.c: each returns (transfer full) SVG. */

char *mr_site_draw_project (MrSite *self, gboolean *out_by_connection);
/* Returns NULL for a datastore that nothing reads or fills. */
char *mr_site_draw_surroundings (MrSite *site, const char *datastore);
char *mr_site_draw_workflow (MrSite *site, const MrWorkflow *workflow);

/* mr-site-folder.c */

/* Returns: (transfer full): the text of the file at @index. */
typedef char *(*MrSiteRenderFunc) (guint index, gpointer data);
gboolean mr_site_fill_folder (const char *folder, const GPtrArray *paths, MrSiteRenderFunc render,
                              gpointer data, MrExportCounts *counts, GError **error);
