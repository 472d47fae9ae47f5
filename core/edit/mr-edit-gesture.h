/* What the gestures of drawing mean. Each is several commands of mr-edit-canvas.h, with what can be
 * proposed filled in. An output is a component's name, or SPLIT.BRANCH. */
#pragma once

#include "edit/mr-edit-canvas.h"
#include "model/mr-layout.h"

/* mr_edit_link(), and then: a join or lookup without a condition gets the proposed one, and a
 * target or output is mapped by name. A negative @port is the first free one, or else the only
 * one. */
gboolean mr_edit_attach (MrEdit *self, const char *mapping, const char *output,
                         const char *component, int port, GError **error);

/* Where a new component goes. All zero is anywhere, unconnected. */
typedef struct
{
  const char *const *after; /* (nullable): the outputs that feed its ports, up to a NULL */
  /* (nullable): the component whose @port it then feeds. Without one, it takes over all that the
   * first of @after fed, or the second if the first fed nothing. */
  const char *before;
  guint port;
  gboolean forks;  /* it takes over nothing, and starts a branch of its own */
  gboolean placed; /* at @x, @y; otherwise it is left to mr_edit_lay_out() */
  int x, y;
} MrSpot;

/* Adds a component as mr_edit_add_component() does, and links it in. What follows it moves right
 * to make room. Returns: (transfer full): its name. */
char *mr_edit_insert (MrEdit *self, const char *mapping, MrComponentKind kind, const char *subject,
                      const MrSpot *spot, GError **error);
/* Removes a component. What it fed is fed by its input instead, if it had just one. */
gboolean mr_edit_extract (MrEdit *self, const char *mapping, const char *component, GError **error);
/* Turns a source into a target of the same datastore, or a target into a source. */
gboolean mr_edit_turn_round (MrEdit *self, const char *mapping, const char *component,
                             GError **error);

/* mr_mapping_lay_out() as a command. */
gboolean mr_edit_lay_out (MrEdit *self, const char *mapping, MrLayoutMode mode,
                          MrMeasureFunc measure, gpointer data, GError **error);

/* Drops the column @column, which the component @from makes, on the component @to, or on its column
 * @onto (nullable).
 *
 * A target, and any component downstream or not yet connected, takes the column: into @onto, or as
 * a new item. Between the columns of two branches it joins them, or adds to the condition of the
 * join where they meet. Returns: (transfer full): what it did, for the user. @out_changed
 * (optional) gets the name of the component that it made or changed. */
char *mr_edit_drop_column (MrEdit *self, const char *mapping, const char *from, const char *column,
                           const char *to, const char *onto, char **out_changed, GError **error);
