#include "run/review/mr-merge.h"

#include "model/mr-analysis.h"
#include "model/mr-workflow.h"
#include "run/inspect/mr-export-check.h"
#include "run/review/mr-line-diff.h"
#include "run/review/mr-parts.h"
#include "run/review/mr-renames.h"
#include "store/mr-object-xml.h"

typedef struct
{
  MrMergeSide winner;
  gboolean is_layout;
  GPtrArray *conflicts;
  GString *xml;
} Merge;

static void
conflict_free (gpointer data)
{
  MrConflict *self = data;

  g_free (self->name);
  g_free (self->sentence);
  g_free (self->values[MR_SIDE_OURS]);
  g_free (self->values[MR_SIDE_THEIRS]);
  g_free (self);
}

GPtrArray *
mr_conflicts_new (void)
{
  return g_ptr_array_new_with_free_func (conflict_free);
}

void
mr_conflicts_add (GPtrArray *conflicts, gconstpointer object, char *sentence, const char *ours,
                  const char *theirs)
{
  const MrObject *subject = object;
  MrConflict *self = g_new (MrConflict, 1);

  *self = (MrConflict){
    subject->kind, g_strdup (subject->name), sentence, { g_strdup (ours), g_strdup (theirs) }
  };
  g_ptr_array_add (conflicts, self);
}

static char *
phrase_clash (const char *subject, gboolean in_base, gboolean in_both)
{
  return g_strdup_printf (!in_base  ? _ ("%s was added on both sides, and not alike")
                          : in_both ? _ ("%s was changed on both sides")
                                    : _ ("%s was changed on one side and removed on the other"),
                          subject);
}

/* Of the attribute @name, or with NULL of the text. */
static const char *
merge_values (Merge *self, const MrWhere *where, const char *name, const char *base,
              const char *ours, const char *theirs)
{
  g_autofree char *subject = NULL;

  if (g_strcmp0 (ours, theirs) == 0 || g_strcmp0 (base, theirs) == 0)
    return ours;
  if (g_strcmp0 (base, ours) == 0)
    return theirs;
  subject = mr_where_describe_property (where, name);
  mr_conflicts_add (self->conflicts, where->object, phrase_clash (subject, TRUE, TRUE), ours,
                    theirs);
  return self->winner == MR_SIDE_OURS ? ours : theirs;
}

/* Returns: (transfer container): a part of either side for each key. They come as in @lead, and one
 * that only @other has follows the same neighbour as there. Of two additions at one place, that of
 * @lead is first if @lead_first; a fixed rule keeps the inputs of a union in step. */
static GPtrArray *
interleave (const MrParts *lead, const MrParts *other, gboolean lead_first)
{
  GPtrArray *order = g_ptr_array_new ();
  guint at = 0;

  g_ptr_array_extend (order, lead->list, NULL, NULL);
  for (guint i = 0; i < other->list->len; i++)
    {
      const MrPart *shared = mr_parts_find (lead, other->list->pdata[i]);

      if (shared != NULL)
        {
          g_ptr_array_find (order, shared, &at);
          at++;
          continue;
        }
      while (lead_first && at < order->len && mr_parts_find (other, order->pdata[at]) == NULL)
        at++;
      g_ptr_array_insert (order, (int) at++, other->list->pdata[i]);
    }
  return order;
}

static GPtrArray *
merge_order (Merge *self, const MrWhere *where, const MrParts *base, const MrParts *ours,
             const MrParts *theirs)
{
  gboolean is_graph = where->parent == NULL && where->object->kind == MR_OBJECT_MAPPING;
  const char *counted = is_graph ? "input" : NULL;
  MrMergeSide lead = MR_SIDE_OURS;

  if (self->is_layout || mr_parts_agree_on_order (ours, theirs, counted)
      || (mr_parts_agree_on_order (base, theirs, counted)
          && !mr_parts_agree_on_order (base, ours, counted)))
    lead = MR_SIDE_OURS;
  else if (mr_parts_agree_on_order (base, ours, counted)
           && !mr_parts_agree_on_order (base, theirs, counted))
    lead = MR_SIDE_THEIRS;
  else
    {
      g_autofree char *subject = mr_where_describe (where);

      mr_conflicts_add (
          self->conflicts, where->object,
          g_strdup_printf (_ ("the order within %s was changed on both sides"), subject), NULL,
          NULL);
      lead = self->winner;
    }
  return lead == MR_SIDE_OURS ? interleave (ours, theirs, TRUE) : interleave (theirs, ours, FALSE);
}

static gboolean
is_single (const MrPart *part)
{
  return part != NULL && part->elements->len == 1;
}

static void merge_elements (Merge *self, const MrWhere *where, const MrElement *base,
                            const MrElement *theirs, int depth);

static void
merge_part (Merge *self, const MrWhere *where, const MrPart *base, const MrPart *ours,
            const MrPart *theirs, int depth)
{
  const MrPart *taken = mr_part_equal (base, ours) ? theirs : ours;

  if (!mr_part_equal (base, ours) && !mr_part_equal (base, theirs) && !mr_part_equal (ours, theirs))
    {
      g_autofree char *subject = NULL;
      g_autofree char *our = NULL;
      g_autofree char *their = NULL;

      /* The x of one side and the y of the other are a place that neither chose. */
      if (!self->is_layout && is_single (base) && is_single (ours) && is_single (theirs))
        {
          merge_elements (self, where, mr_part_get_first (base), mr_part_get_first (theirs), depth);
          return;
        }
      subject = mr_where_describe (where);
      our = mr_part_summarize (ours);
      their = mr_part_summarize (theirs);
      mr_conflicts_add (
          self->conflicts, where->object,
          phrase_clash (subject, base != NULL || self->is_layout, ours != NULL && theirs != NULL),
          our, their);
      taken = self->winner == MR_SIDE_OURS ? ours : theirs;
    }
  for (guint i = 0; taken != NULL && i < taken->elements->len; i++)
    mr_element_write (taken->elements->pdata[i], self->xml, depth);
}

/* Our element is that of @where. @base may be NULL. */
static void
merge_elements (Merge *self, const MrWhere *where, const MrElement *base, const MrElement *theirs,
                int depth)
{
  const MrElement *ours = where->element;
  g_autoptr (GPtrArray) names = mr_elements_list_attributes (ours, theirs);
  g_autoptr (MrParts) were = mr_parts_new (base);
  g_autoptr (MrParts) our = mr_parts_new (ours);
  g_autoptr (MrParts) their = mr_parts_new (theirs);
  g_autoptr (GPtrArray) order = merge_order (self, where, were, our, their);
  gsize mark;

  mr_xml_open (self->xml, depth, ours->name);
  for (guint i = 0; i < names->len; i++)
    {
      const char *name = names->pdata[i];

      mr_xml_attribute (self->xml, name,
                        merge_values (self, where, name,
                                      base != NULL ? mr_element_get (base, name) : NULL,
                                      mr_element_get (ours, name), mr_element_get (theirs, name)));
    }
  if (order->len == 0)
    {
      mr_xml_close_text (self->xml, ours->name,
                         merge_values (self, where, NULL,
                                       base != NULL ? mr_element_get_value (base) : "", ours->text,
                                       theirs->text));
      return;
    }
  mark = mr_xml_enter (self->xml);
  for (guint i = 0; i < order->len; i++)
    {
      const MrPart *part = order->pdata[i];

      merge_part (self, &(MrWhere){ where, where->object, mr_part_get_first (part) },
                  mr_parts_find (were, part), mr_parts_find (our, part),
                  mr_parts_find (their, part), depth + 1);
    }
  mr_xml_leave (self->xml, depth, ours->name, mark);
}

/* The versions of one object, or of one file. */
enum
{
  BASE,
  OURS,
  THEIRS,
  N_VERSIONS,
};

/* Returns: (transfer full): the merge of @texts, which are about @object. A NULL or empty one has
 * no parts. */
static char *
merge_texts (Merge *self, const MrObject *object, const char *origin, const char *const *texts,
             GError **error)
{
  g_autoptr (GPtrArray) trees = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_xml_tree_free);
  const char *name = !self->is_layout                    ? mr_object_kind_get_name (object->kind)
                     : object->kind == MR_OBJECT_MAPPING ? "layout"
                                                         : "workflow-layout";
  const MrElement *roots[N_VERSIONS] = { NULL };

  for (guint i = 0; i < N_VERSIONS; i++)
    if (texts[i] != NULL && *texts[i] != '\0')
      {
        MrXmlTree *tree = mr_xml_tree_parse (origin, texts[i], strlen (texts[i]), error);

        if (tree == NULL)
          return NULL;
        g_ptr_array_add (trees, tree);
        if ((roots[i] = mr_xml_tree_get_root (tree, name, error)) == NULL)
          return NULL;
      }
  if (roots[OURS] == NULL || roots[THEIRS] == NULL)
    {
      const char *only = texts[roots[OURS] != NULL ? OURS : THEIRS];

      return g_strdup (only != NULL ? only : "");
    }
  self->xml = mr_xml_new ();
  merge_elements (self, &(MrWhere){ NULL, object, roots[OURS] }, roots[BASE], roots[THEIRS], 0);
  return g_string_free (g_steal_pointer (&self->xml), FALSE);
}

/* Gives the base and the @other side the components' names of the side @renamer, so that an edit
 * meets the component that it was made to. */
static void
carry_renames (MrObject **versions, guint renamer, guint other)
{
  g_autoptr (MrMapping) base = (MrMapping *) versions[BASE];
  g_autoptr (MrMapping) follower = (MrMapping *) versions[other];
  g_autoptr (GHashTable) renames = mr_mapping_find_renames (base, (MrMapping *) versions[renamer]);
  GHashTableIter iter;
  gpointer name, new_name;

  for (g_hash_table_iter_init (&iter, renames); g_hash_table_iter_next (&iter, &name, &new_name);)
    {
      const MrComponent *holder = mr_mapping_find (follower, new_name);

      if (holder != NULL && mr_mapping_find (follower, name) != NULL
          && holder != mr_mapping_find (follower, name))
        g_hash_table_iter_remove (&iter);
    }
  versions[BASE] = (MrObject *) mr_mapping_dup_renamed (base, renames);
  versions[other] = (MrObject *) mr_mapping_dup_renamed (follower, renames);
}

/* Returns: (nullable): a component that the sides have renamed differently, or that one has renamed
 * and the other removed. Part by part, that would look like an agreed removal and an addition. */
static const char *
find_torn_component (MrObject *const *versions)
{
  const MrMapping *base = (MrMapping *) versions[BASE];
  g_autoptr (GHashTable) ours = mr_mapping_find_renames (base, (MrMapping *) versions[OURS]);
  g_autoptr (GHashTable) theirs = mr_mapping_find_renames (base, (MrMapping *) versions[THEIRS]);

  for (guint i = 0; i < base->components->len; i++)
    {
      const char *name = mr_component_get_name (base->components->pdata[i]);

      if (g_strcmp0 (g_hash_table_lookup (ours, name), g_hash_table_lookup (theirs, name)) != 0
          && mr_mapping_find ((MrMapping *) versions[OURS], name) == NULL
          && mr_mapping_find ((MrMapping *) versions[THEIRS], name) == NULL)
        return name;
    }
  return NULL;
}

static gboolean
check_whole (const MrObject *object, const MrProject *project, GError **error)
{
  g_autoptr (GArray) dangling = mr_object_list_dangling (object);
  g_autoptr (MrAnalysis) analysis = NULL;
  g_autoptr (GPtrArray) order = NULL;

  if (dangling->len > 0)
    {
      g_autofree char *cause = mr_dangling_describe (&g_array_index (dangling, MrDangling, 0));

      return mr_fail (error, MR_ERROR_INVALID, "%s", cause);
    }
  if (object->kind == MR_OBJECT_WORKFLOW)
    return (order = mr_workflow_order ((const MrWorkflow *) object, error)) != NULL;
  if (object->kind != MR_OBJECT_MAPPING || project == NULL)
    return TRUE;
  analysis = mr_analysis_new (project, (const MrMapping *) object);
  return mr_analysis_check (analysis, error);
}

static char *
merge_written (Merge *self, char *(*write) (gconstpointer), MrObject *const *versions,
               GError **error)
{
  g_autofree char *base = write (versions[BASE]);
  g_autofree char *ours = write (versions[OURS]);
  g_autofree char *theirs = write (versions[THEIRS]);
  gboolean clashed = FALSE;
  char *text;

  if (self->is_layout || versions[OURS]->kind != MR_OBJECT_MODULE)
    return merge_texts (self, versions[OURS], versions[OURS]->name,
                        (const char *const[]){ base, ours, theirs }, error);
  text = mr_lines_merge (base, ours, theirs, self->winner == MR_SIDE_THEIRS, &clashed);
  if (clashed)
    mr_conflicts_add (self->conflicts, versions[OURS], phrase_clash (_ ("one passage"), TRUE, TRUE),
                      NULL, NULL);
  return text;
}

/* Fails where the sides cannot be put together part by part. */
static MrObject *
merge_versions (MrObject **versions, MrMergeSide winner, const MrProject *project,
                GPtrArray *conflicts, GError **error)
{
  g_autoptr (GPtrArray) moves = mr_conflicts_new ();
  g_autoptr (MrProject) alone = mr_project_new ("");
  const char *name = versions[OURS]->name;
  g_autofree char *origin = g_strdup (name);
  MrObjectKind kind = versions[OURS]->kind;
  g_autofree char *text = NULL;
  g_autofree char *layout = NULL;
  g_autoptr (MrObject) merged = NULL;

  if (kind == MR_OBJECT_MAPPING)
    {
      if ((name = find_torn_component (versions)) != NULL)
        return mr_fail_null (
            error, MR_ERROR_CONFLICT,
            _ ("One side renamed “%s”, and the other removed it or gave it another name."), name);
      carry_renames (versions, OURS, THEIRS);
      carry_renames (versions, THEIRS, OURS);
    }
  text = merge_written (&(Merge){ winner, FALSE, conflicts }, mr_object_to_xml, versions, error);
  if (text == NULL
      || (merged = mr_object_from_xml (kind, origin, origin, text, strlen (text), error)) == NULL)
    return NULL;
  layout = merge_written (&(Merge){ winner, TRUE, moves }, mr_object_layout_to_xml, versions, NULL);
  mr_project_put (alone, mr_object_ref (merged));
  if (layout != NULL && *layout != '\0'
      && !mr_layout_from_xml (alone, origin, layout, strlen (layout), error))
    return NULL;
  if (!check_whole (merged, project, NULL) && check_whole (versions[OURS], project, NULL)
      && check_whole (versions[THEIRS], project, NULL) && !check_whole (merged, project, error))
    return NULL;
  return g_steal_pointer (&merged);
}

static gboolean
differs (const MrObject *a, const MrObject *b)
{
  g_autofree char *one = a != NULL ? mr_object_to_xml (a) : NULL;
  g_autofree char *other = b != NULL ? mr_object_to_xml (b) : NULL;

  return g_strcmp0 (one, other) != 0;
}

/* Returns: (transfer full) (nullable): the lines in the XML of @object that @other lacks. Either
 * may be NULL. */
static char *
quote_own_lines (const MrObject *object, const MrObject *other)
{
  g_autofree char *xml = object != NULL && other != NULL ? mr_object_to_xml (object) : NULL;
  g_autofree char *against = xml != NULL ? mr_object_to_xml (other) : NULL;
  g_autofree char *diff = xml != NULL ? mr_lines_diff (against, xml) : NULL;
  g_auto (GStrv) lines = g_strsplit (diff != NULL ? diff : "", "\n", -1);
  g_autoptr (GString) own = g_string_new (NULL);

  for (guint i = 0; lines[i] != NULL; i++)
    if (*lines[i] == '+')
      g_string_append_printf (own, "%s%s", own->len > 0 ? "\n" : "", g_strchug (lines[i] + 1));
  if (own->len > 0)
    return g_strdup (own->str);
  return object != NULL ? g_strdup (_ ("its own version")) : NULL;
}

static gpointer
ref_unless_null (gconstpointer object)
{
  return object != NULL ? mr_object_ref (object) : NULL;
}

gpointer
mr_merge_objects (gconstpointer base, gconstpointer ours, gconstpointer theirs, MrMergeSide winner,
                  const MrProject *project, GPtrArray *conflicts)
{
  const MrObject *either = ours != NULL ? ours : theirs;
  gconstpointer won = winner == MR_SIDE_OURS ? ours : theirs;
  g_autofree char *subject = NULL, *our_lines = NULL, *their_lines = NULL;
  g_autoptr (GError) cause = NULL;
  MrObject *versions[N_VERSIONS];
  MrObject *merged;

  if (either == NULL || mr_object_equal (ours, theirs) || mr_object_equal (base, theirs))
    return ref_unless_null (ours);
  if (mr_object_equal (base, ours))
    return ref_unless_null (theirs);
  if (base == NULL || ours == NULL || theirs == NULL)
    {
      /* Where only places differ, a removal holds, and so does either addition. */
      if (base != NULL ? !differs (base, either) : !differs (ours, theirs))
        return base != NULL ? NULL : ref_unless_null (won);
      subject = mr_where_describe (&(MrWhere){ .object = either });
      our_lines = quote_own_lines (ours, theirs);
      their_lines = quote_own_lines (theirs, ours);
      mr_conflicts_add (conflicts, either, phrase_clash (subject, base != NULL, FALSE), our_lines,
                        their_lines);
      return ref_unless_null (won);
    }

  versions[BASE] = mr_object_ref (base);
  versions[OURS] = mr_object_ref (ours);
  versions[THEIRS] = mr_object_ref (theirs);
  merged = merge_versions (versions, winner, project, conflicts, &cause);
  for (guint i = 0; i < N_VERSIONS; i++)
    mr_object_unref (versions[i]);
  if (merged != NULL)
    return merged;
  mr_conflicts_add (
      conflicts, either,
      g_strdup_printf (_ ("the changes of the two sides do not fit together: %s"), cause->message),
      NULL, NULL);
  return mr_object_ref (won);
}

void
mr_merge_list_moves (gconstpointer base, gconstpointer ours, gconstpointer theirs, GPtrArray *moves)
{
  MrObject *versions[] = { (MrObject *) base, (MrObject *) ours, (MrObject *) theirs };

  if (base != NULL && ours != NULL && theirs != NULL)
    g_free (merge_written (&(Merge){ MR_SIDE_OURS, TRUE, moves }, mr_object_layout_to_xml, versions,
                           NULL));
}

gboolean
mr_merge_classify (const char *path, MrObjectKind *out_kind, gboolean *out_is_layout)
{
  const char *start = strrchr (path, '/');

  while (start != NULL && start > path && start[-1] != '/')
    start--;
  return start != NULL && mr_export_classify (start, out_kind, out_is_layout);
}

static char *
merge_layout_files (const MrObject *subject, const char *const *texts, GPtrArray *notes,
                    GError **error)
{
  g_autoptr (GPtrArray) moves = mr_conflicts_new ();
  char *text =
      merge_texts (&(Merge){ MR_SIDE_OURS, TRUE, moves }, subject, subject->name, texts, error);

  for (guint i = 0; i < moves->len; i++)
    g_ptr_array_add (notes, g_strdup_printf (_ ("%s; ours is kept"),
                                             ((MrConflict *) moves->pdata[i])->sentence));
  return text;
}

static char *
merge_object_files (MrObjectKind kind, const char *path, const char *const *texts,
                    const MrProject *project, GPtrArray *conflicts, GError **error)
{
  g_autoptr (GPtrArray) parsed = g_ptr_array_new_with_free_func (mr_object_unref);
  g_autoptr (GPtrArray) again = mr_conflicts_new ();
  gpointer versions[N_VERSIONS] = { NULL };
  g_autoptr (MrObject) our = NULL;
  g_autoptr (MrObject) their = NULL;
  g_autofree char *our_text = NULL;
  g_autofree char *their_text = NULL;

  for (guint i = *texts[BASE] != '\0' ? BASE : OURS; i < N_VERSIONS; i++)
    {
      if ((versions[i] = mr_export_parse_object (kind, path, texts[i], strlen (texts[i]), error))
          == NULL)
        return NULL;
      g_ptr_array_add (parsed, versions[i]);
    }
  /* The markers go wherever the outcome depends on who wins. */
  our = mr_merge_objects (versions[BASE], versions[OURS], versions[THEIRS], MR_SIDE_OURS, project,
                          conflicts);
  their = mr_merge_objects (versions[BASE], versions[OURS], versions[THEIRS], MR_SIDE_THEIRS,
                            project, again);
  our_text = mr_object_to_xml (our);
  their_text = mr_object_to_xml (their);
  return mr_lines_mark_conflicts (our_text, their_text);
}

char *
mr_merge_files (const char *path, const char *base, const char *ours, const char *theirs,
                const MrProject *project, GPtrArray *conflicts, GPtrArray *notes, GError **error)
{
  const char *const texts[N_VERSIONS] = { base, ours, theirs };
  MrObjectKind kind = MR_OBJECT_MODULE;
  gboolean is_layout = FALSE;
  g_autoptr (MrObject) subject = NULL;

  /* Any other file is merged by line, as a module is. */
  mr_merge_classify (path, &kind, &is_layout);
  if (!is_layout)
    return merge_object_files (kind, path, texts, project, conflicts, error);
  subject = mr_object_new (kind, path);
  return merge_layout_files (subject, texts, notes, error);
}
