/* What differs between two versions of a design, by object, component, column and property. Places
 * on the canvas do not count. It does no I/O. */
#pragma once

#include "model/mr-project.h"

typedef struct _MrDiagram MrDiagram;

typedef enum
{
  MR_FATE_SAME,
  MR_FATE_ADDED,
  MR_FATE_REMOVED,
  MR_FATE_RENAMED,
  MR_FATE_CHANGED,
} MrFate;

/* "added": untranslated, for scripts. */
const char *mr_fate_get_name (MrFate fate);

/* One difference. Names are those of the new version, unless the thing was removed. */
typedef struct
{
  MrFate fate;
  char *part;           /* (nullable): the component, step, or column or rule of a datastore */
  char *item;           /* (nullable): the column, branch or option of that component */
  char *property;       /* (nullable): as in the specs, or a port */
  char *sentence;       /* the join to Track is now a left join */
  char *before, *after; /* (nullable): the values, or for a rename the names */
  gboolean quotes;      /* the sentence leaves the values out, so they belong beneath it */
  gboolean cosmetic;    /* it can change no row: a description, or a component's name */
} MrAlteration;

typedef struct
{
  MrObjectKind kind;
  char *name;
  char *former; /* (nullable): the name that it had */
  MrFate fate;  /* one that was renamed and changed too counts as renamed */
  /* (nullable): the versions. What was renamed has its new name in @before too. */
  MrObject *before, *after;
  GPtrArray *alterations; /* MrAlteration */
} MrComparison;

/* Either may be NULL. Returns: (transfer full) (nullable): NULL if they do not differ. */
MrComparison *mr_compare_objects (gconstpointer before, gconstpointer after);
void mr_comparison_free (MrComparison *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrComparison, mr_comparison_free)

/* Returns: (transfer full): an MrComparison for each object that differs, by kind and name. A
 * reference that only follows a rename is no difference. */
GPtrArray *mr_compare_projects (const MrProject *before, const MrProject *after);
/* Returns: (nullable): the one among @comparisons. */
const MrComparison *mr_comparisons_find (const GPtrArray *comparisons, MrObjectKind kind,
                                         const char *name);

/* The mark for a component or step, or with @item for a column of it. @self may be NULL. */
MrFate mr_comparison_get_fate (const MrComparison *self, const char *part, const char *item);
/* Marks the cards and columns of a drawing of the new mapping, or of the old one @as_it_was. */
void mr_comparison_mark (const MrComparison *self, MrDiagram *diagram, gboolean as_it_was);
/* Returns: (transfer full): the mapping to draw: the new one, with the components that it lost. */
MrMapping *mr_comparison_dup_overlay (const MrComparison *self);
