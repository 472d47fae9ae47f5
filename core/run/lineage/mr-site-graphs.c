/* The site's graphs of datastores, connections and workflows. */
#include "run/lineage/mr-site-private.h"

#include "model/mr-drawing.h"

#define MAX_PROJECT_BOXES 150
#define MAX_NEAR_BOXES 40
#define NEAR_DEPTH 2

typedef struct
{
  MrSite *site;
  MrDrawing *drawing;
  GHashTable *boxes; /* what a box stands for -> its number */
  GHashTable *links; /* a set of "from to" */
} Graph;

static Graph
graph_new (MrSite *site)
{
  return (Graph){ site, mr_drawing_new (), g_hash_table_new (NULL, NULL),
                  g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
}

static void
graph_clear (Graph *self)
{
  mr_drawing_free (self->drawing);
  g_hash_table_unref (self->boxes);
  g_hash_table_unref (self->links);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Graph, graph_clear)

/* Returns: the box of @key, which leads to the object @linked of @kind. */
static guint
get_box (Graph *self, gconstpointer key, MrDrawingBox box, MrObjectKind kind, const char *linked)
{
  g_autofree char *href = NULL;

  if (!g_hash_table_contains (self->boxes, key))
    {
      box.href = href =
          kind != MR_N_OBJECT_KINDS ? mr_site_dup_href (self->site, kind, linked) : NULL;
      g_hash_table_insert (self->boxes, (gpointer) key,
                           GUINT_TO_POINTER (mr_drawing_add_box (self->drawing, box)));
    }
  return GPOINTER_TO_UINT (g_hash_table_lookup (self->boxes, key));
}

static void
join (Graph *self, guint from, guint to)
{
  if (g_hash_table_add (self->links, g_strdup_printf ("%u %u", from, to)))
    mr_drawing_add_link (self->drawing, from, to, NULL, MR_MARK_NONE);
}

/* Returns: (transfer full): the mappings that fill @whole, or else what it is. */
static char *
describe (const MrLineageField *whole)
{
  g_autoptr (GPtrArray) mappings = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autofree char *list = NULL;

  if (whole->kind != MR_FIELD_ROWS)
    return g_strdup (whole->kind == MR_FIELD_VARIABLE ? _ ("Variable") : _ ("Native SQL"));
  if (whole->sources->len == 0)
    return g_strdup (_ ("Source"));
  for (guint i = 0; i < whole->sources->len; i++)
    {
      gpointer mapping = (gpointer) ((MrEdge *) whole->sources->pdata[i])->mapping;

      if (mappings->len == 0 || mappings->pdata[mappings->len - 1] != mapping)
        g_ptr_array_add (mappings, mapping);
    }
  list = g_strjoinv (", ", (char **) mappings->pdata);
  return g_strdup_printf (_ ("Filled by %s"), list);
}

static guint
get_whole_box (Graph *self, const MrLineageField *whole, gboolean is_focus)
{
  g_autofree char *subtitle = g_hash_table_contains (self->boxes, whole) ? NULL : describe (whole);
  const char *look = whole->sources->len == 0 ? "source" : "target";
  g_autofree char *looks =
      g_strconcat (whole->kind == MR_FIELD_ROWS ? look : "", is_focus ? " focus" : "", NULL);

  return get_box (self, whole, (MrDrawingBox){ whole->name, subtitle, .look = looks },
                  whole->kind == MR_FIELD_ROWS       ? MR_OBJECT_DATASTORE
                  : whole->kind == MR_FIELD_VARIABLE ? MR_OBJECT_VARIABLE
                                                     : MR_OBJECT_MAPPING,
                  whole->owner);
}

static void
add_edge (Graph *self, const MrEdge *edge)
{
  guint from = get_whole_box (self, edge->from, FALSE);

  join (self, from, get_whole_box (self, edge->to, FALSE));
}

static int
get_connection_box (Graph *self, const MrLineageField *whole)
{
  g_autofree char *name = g_strndup (whole->owner, strcspn (whole->owner, "."));
  const MrObject *connection =
      mr_project_find (self->site->project, MR_OBJECT_CONNECTION, name, NULL);

  if (whole->kind != MR_FIELD_ROWS || connection == NULL)
    return -1;
  return (int) get_box (self, connection, (MrDrawingBox){ connection->name, _ ("Connection") },
                        MR_OBJECT_CONNECTION, name);
}

static void
add_connection_edge (Graph *self, const MrEdge *edge)
{
  int from = get_connection_box (self, edge->from);
  int to = get_connection_box (self, edge->to);

  if (from >= 0 && to >= 0)
    join (self, (guint) from, (guint) to);
}

static char *
draw_project (MrSite *site, void (*add) (Graph *, const MrEdge *), guint max_boxes)
{
  const GPtrArray *wholes = mr_lineage_get_wholes (site->lineage);
  g_auto (Graph) self = graph_new (site);

  for (guint i = 0; i < wholes->len; i++)
    {
      const GPtrArray *edges = ((MrLineageField *) wholes->pdata[i])->sources;

      for (guint j = 0; j < edges->len; j++)
        add (&self, edges->pdata[j]);
      if (g_hash_table_size (self.boxes) > max_boxes)
        return NULL;
    }
  return mr_drawing_to_svg (self.drawing, site->title);
}

char *
mr_site_draw_project (MrSite *self, gboolean *out_by_connection)
{
  char *svg = draw_project (self, add_edge, MAX_PROJECT_BOXES);

  *out_by_connection = svg == NULL;
  return svg != NULL ? svg : draw_project (self, add_connection_edge, G_MAXUINT);
}

/* The nearest come first, in case there is no room for all. */
static void
add_near (Graph *self, const GPtrArray *starts, MrTraceFlags flags)
{
  g_autoptr (GArray) steps = mr_lineage_trace (self->site->lineage, starts, flags, NEAR_DEPTH);
  guint most = g_hash_table_size (self->boxes) + MAX_NEAR_BOXES;

  for (guint depth = 1; depth <= NEAR_DEPTH; depth++)
    for (guint i = 0; i < steps->len && g_hash_table_size (self->boxes) < most; i++)
      if (g_array_index (steps, MrTraceStep, i).depth == depth)
        add_edge (self, g_array_index (steps, MrTraceStep, i).edge);
}

char *
mr_site_draw_surroundings (MrSite *site, const char *datastore)
{
  MrLineageField *whole = mr_lineage_get_field (site->lineage, datastore, NULL)->whole;
  g_autoptr (GPtrArray) starts = g_ptr_array_new ();
  g_auto (Graph) self = graph_new (site);

  if (whole->sources->len + whole->readers->len == 0)
    return NULL;
  g_ptr_array_add (starts, whole);
  get_whole_box (&self, whole, TRUE);
  add_near (&self, starts, MR_TRACE_UPSTREAM);
  add_near (&self, starts, MR_TRACE_DOWNSTREAM);
  return mr_drawing_to_svg (self.drawing, datastore);
}

static guint
get_step_box (Graph *self, const MrWorkflowStep *step)
{
  const MrWorkSpec *spec = mr_work_kind_get_spec (step->kind);
  const char *subject = mr_workflow_step_get_subject (step);
  g_autofree char *subtitle = g_strjoin (" · ", _ (spec->title), subject, NULL);

  return get_box (self, step,
                  (MrDrawingBox){ step->name, subtitle, mr_workflow_step_get (step, "when") },
                  mr_property_spec_get_object_kind (spec->properties), subject);
}

char *
mr_site_draw_workflow (MrSite *site, const MrWorkflow *workflow)
{
  g_auto (Graph) self = graph_new (site);

  for (guint i = 0; i < workflow->steps->len; i++)
    {
      guint to = get_step_box (&self, workflow->steps->pdata[i]);

      for (MrLink link = 0; link < MR_N_LINKS; link++)
        {
          g_auto (GStrv) names = mr_workflow_step_dup_links (workflow->steps->pdata[i], link);

          for (char **name = names; *name != NULL; name++)
            {
              const MrWorkflowStep *earlier = mr_workflow_find (workflow, *name, NULL);

              if (earlier != NULL)
                mr_drawing_add_link (self.drawing, get_step_box (&self, earlier), to,
                                     link == MR_LINK_CATCHES ? _ ("if it fails") : NULL,
                                     MR_MARK_NONE);
            }
        }
    }
  return mr_drawing_to_svg (self.drawing, workflow->object.name);
}
