/* The files of the site, the frame of its pages, and its search. */
#include "run/lineage/mr-site-private.h"

#include "base/mr-quoting.h"

#define MAX_STEM 80

static const char style[] =
    "nav{display:flex;flex-wrap:wrap;gap:.4rem 1.2rem;align-items:center;padding-bottom:.7rem;"
    "border-bottom:1px solid var(--line);position:relative}nav>a:first-child{font-weight:700;"
    "color:var(--text)}\n"
    "nav input{margin-left:auto;width:18rem;max-width:100%;font:inherit;padding:.25rem .6rem;"
    "color:inherit;background:var(--panel);border:1px solid var(--line);border-radius:6px}\n"
    "#found{position:absolute;right:0;top:100%;z-index:1;width:32rem;max-width:100%;"
    "max-height:70vh;overflow:auto;background:var(--page);border:1px solid var(--line);"
    "border-radius:6px}#found:empty{display:none}#found>*{display:block;padding:.3rem .7rem}\n"
    "#found a:hover,#found a:focus,tr:target{background:var(--source)}\n"
    ".wide{overflow-x:auto}.wide table{min-width:50%}.prose{white-space:pre-wrap;max-width:50rem}\n"
    "td .quiet{font-size:.85em}td code{white-space:pre-wrap}\n";

/* It follows the entries, so that a page opened as a file needs to fetch nothing. */
static const char search_script[] =
    "const box = document.querySelector('nav input');\n"
    "const found = document.getElementById('found');\n"
    "const add = (parent, tag, text, className) =>\n"
    "  parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, "
    "className }));\n"
    "box.hidden = false;\n"
    "box.oninput = () => {\n"
    "  const words = box.value.toLowerCase().split(/\\s+/).filter(Boolean);\n"
    "  const has = (text) => words.every((word) => text.toLowerCase().includes(word));\n"
    "  found.replaceChildren();\n"
    "  if (words.length === 0) return;\n"
    "  const hits = entries.filter(([name, , , about]) => has(name + ' ' + about));\n"
    "  hits.sort((a, b) => has(b[0]) - has(a[0]) || a[0].length - b[0].length);\n"
    "  for (const [name, kind, path] of hits.slice(0, 50)) {\n"
    "    const link = add(found, 'a', name + ' ', '');\n"
    "    link.href = box.dataset.top + path;\n"
    "    link.onclick = () => setTimeout(() => found.replaceChildren());\n"
    "    add(link, 'span', kind, 'tag');\n"
    "  }\n"
    "  if (hits.length === 0) add(found, 'span', box.dataset.none, 'quiet');\n"
    "};\n"
    "box.onkeydown = (event) => {\n"
    "  if (event.key === 'Enter') found.querySelector('a')?.click();\n"
    "  if (event.key === 'Escape') found.replaceChildren();\n"
    "};\n";

/* The files that come before the pages of objects. */
enum
{
  FILE_INDEX,
  FILE_STYLE,
  FILE_SEARCH,
  N_FILES,
};

static const struct
{
  MrObjectKind kind;
  const char *folder, *title, *one;
} sections[] = {
  { MR_OBJECT_MAPPING, "mappings", N_ ("Mappings"), N_ ("mapping") },
  { MR_OBJECT_DATASTORE, "datastores", N_ ("Datastores"), N_ ("datastore") },
  { MR_OBJECT_WORKFLOW, "workflows", N_ ("Workflows"), N_ ("workflow") },
  { MR_OBJECT_CONNECTION, "connections", N_ ("Connections"), N_ ("connection") },
  { MR_OBJECT_VARIABLE, "variables", N_ ("Variables"), N_ ("variable") },
  { MR_OBJECT_CONTROL, "controls", N_ ("Control totals"), N_ ("control") },
};

typedef struct
{
  MrSite site;
  GPtrArray *objects; /* those that have pages */
} Job;

/* Returns: (transfer full): what is safe in any file system and URL. A name that had to change gets
 * its hash, so no two meet, even where letter case is ignored. */
static char *
dup_stem (const char *name)
{
  g_autofree char *stem = g_ascii_strdown (name, (gssize) MIN (strlen (name), MAX_STEM));
  g_autofree char *hash = NULL;

  g_strcanon (stem, "abcdefghijklmnopqrstuvwxyz0123456789_.-", '_');
  if (*stem == '.' || *stem == '-')
    *stem = '_';
  if (g_str_equal (stem, name))
    return g_steal_pointer (&stem);
  hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, name, -1);
  return g_strdup_printf ("%s~%.12s", stem, hash);
}

char *
mr_site_dup_anchor (const char *column)
{
  g_autofree char *stem = dup_stem (column);

  return g_strconcat ("column-", stem, NULL);
}

char *
mr_site_dup_href (const MrSite *self, MrObjectKind kind, const char *name)
{
  const char *path =
      name != NULL
          ? g_hash_table_lookup (self->paths, mr_project_find (self->project, kind, name, NULL))
          : NULL;

  return path != NULL ? g_strconcat (self->up, path, NULL) : NULL;
}

void
mr_site_link (MrSite *self, MrObjectKind kind, const char *name)
{
  g_autofree char *href = mr_site_dup_href (self, kind, name);

  if (href != NULL)
    mr_html_append (self->out, "<a href=\"%s\">%s</a>", href, name);
  else
    mr_html_append_text (self->out, name);
}

void
mr_site_add_heading (MrSite *self, const char *heading)
{
  mr_html_append (self->out, "<h2>%s</h2>\n", heading);
}

void
mr_site_open_table (MrSite *self, const char *heading, ...)
{
  va_list args;

  g_string_append (self->out, "<div class=\"wide\"><table>\n<tr>");
  va_start (args, heading);
  for (; heading != NULL; heading = va_arg (args, const char *))
    mr_html_append (self->out, "<th>%s</th>", heading);
  va_end (args);
  g_string_append (self->out, "</tr>\n");
}

void
mr_site_close_table (MrSite *self)
{
  g_string_append (self->out, "</table></div>\n");
}

void
mr_site_add_drawing (MrSite *self, char *svg)
{
  g_string_append (self->out, "<div class=\"scroll\">\n");
  g_string_append (self->out, svg);
  g_string_append (self->out, "</div>\n");
  g_free (svg);
}

static const char *
get_kind_title (MrObjectKind kind)
{
  guint i = 0;

  while (sections[i].kind != kind)
    i++;
  return _ (sections[i].one);
}

static void
add_navigation (MrSite *self)
{
  mr_html_append (self->out, "<nav><a href=\"%sindex.html\">%s</a>\n", self->up, self->title);
  for (guint i = 0; i < G_N_ELEMENTS (sections); i++)
    if (mr_project_list (self->project, sections[i].kind)->len > 0)
      mr_html_append (self->out, "<a href=\"%sindex.html#%s\">%s</a>\n", self->up,
                      sections[i].folder, _ (sections[i].title));
  mr_html_append (self->out,
                  "<input type=\"search\" hidden placeholder=\"%s\" aria-label=\"%s\" "
                  "data-top=\"%s\" data-none=\"%s\"><div id=\"found\"></div></nav>\n<main>\n",
                  _ ("Search"), _ ("Search"), self->up, _ ("Nothing found"));
}

static char *
dup_summary (const MrObject *object)
{
  const MrMapping *mapping = (const MrMapping *) object;

  if (object->kind == MR_OBJECT_MAPPING)
    return g_strdup (mr_mapping_is_reusable (mapping)
                         ? _ ("reusable")
                         : mr_strategy_get_name (mr_mapping_get_strategy (mapping)));
  if (object->kind == MR_OBJECT_DATASTORE)
    {
      guint n = ((const MrDatastore *) object)->columns->len;

      return g_strdup_printf (ngettext ("%u column", "%u columns", n), n);
    }
  return NULL;
}

static void
add_sections (MrSite *self)
{
  for (guint s = 0; s < G_N_ELEMENTS (sections); s++)
    {
      const GPtrArray *objects = mr_project_list (self->project, sections[s].kind);

      if (objects->len == 0)
        continue;
      mr_html_append (self->out, "<h2 id=\"%s\">%s</h2>\n<div class=\"wide\"><table>\n",
                      sections[s].folder, _ (sections[s].title));
      for (guint i = 0; i < objects->len; i++)
        {
          g_autofree char *summary = dup_summary (objects->pdata[i]);

          g_string_append (self->out, "<tr><td>");
          mr_site_link (self, sections[s].kind, mr_object_get_name (objects->pdata[i]));
          mr_html_append (self->out, "</td><td class=\"quiet\">%s</td><td>%s</td></tr>\n", summary,
                          mr_object_get (objects->pdata[i], "description"));
        }
      mr_site_close_table (self);
    }
}

/* With NULL, the overview. */
static char *
render_page (MrSite *self, const MrObject *object)
{
  g_autofree char *title = object != NULL ? g_strconcat (object->name, " · ", self->title, NULL)
                                          : g_strdup (self->title);

  self->up = object != NULL ? "../" : "";
  self->out = mr_html_begin (title, object != NULL ? "../style.css" : "style.css");
  add_navigation (self);
  if (object != NULL)
    {
      mr_html_append (self->out, "<h1>%s <span class=\"tag\">%s</span></h1>\n", object->name,
                      get_kind_title (object->kind));
      mr_site_add_object (self, object);
    }
  else
    {
      mr_site_add_overview (self);
      add_sections (self);
    }
  mr_html_append (self->out, "</main>\n<script src=\"%ssearch.js\"></script>\n", self->up);
  return mr_html_end (g_steal_pointer (&self->out));
}

static void
add_entry (GString *out, const char *name, const char *kind, const char *path, const char *about)
{
  const char *texts[] = { name, kind, path, about != NULL ? about : "" };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    mr_json_append_text (g_string_append_c (out, i == 0 ? '[' : ','), texts[i]);
  g_string_append (out, "],\n");
}

static char *
render_search (const Job *job)
{
  GString *out = g_string_new ("const entries = [\n");

  for (guint i = 0; i < job->objects->len; i++)
    {
      const MrObject *object = job->objects->pdata[i];
      const char *page = g_hash_table_lookup (job->site.paths, object);
      const GPtrArray *columns =
          object->kind == MR_OBJECT_DATASTORE ? ((const MrDatastore *) object)->columns : NULL;

      add_entry (out, object->name, get_kind_title (object->kind), page,
                 mr_object_get (object, "description"));
      for (guint c = 0; columns != NULL && c < columns->len; c++)
        {
          const MrColumn *column = columns->pdata[c];
          g_autofree char *anchor = mr_site_dup_anchor (column->name);
          g_autofree char *name = g_strconcat (object->name, ".", column->name, NULL);
          g_autofree char *path = g_strconcat (page, "#", anchor, NULL);

          add_entry (out, name, _ ("column"), path, column->description);
        }
    }
  g_string_append (out, "];\n");
  return g_string_free (g_string_append (out, search_script), FALSE);
}

static char *
render (guint index, gpointer data)
{
  Job *job = data;

  if (index == FILE_STYLE)
    return g_strconcat (mr_html_get_style (), style, NULL);
  if (index == FILE_SEARCH)
    return render_search (job);
  return render_page (&job->site, index >= N_FILES ? job->objects->pdata[index - N_FILES] : NULL);
}

static void
note_use (MrSite *self, MrObjectKind kind, const char *name, gpointer user)
{
  gpointer used =
      name != NULL ? (gpointer) mr_project_find (self->project, kind, name, NULL) : NULL;
  GPtrArray *users = g_hash_table_lookup (self->users, used);

  if (used != NULL && users == NULL)
    g_hash_table_insert (self->users, used, users = g_ptr_array_new ());
  if (users != NULL && (users->len == 0 || users->pdata[users->len - 1] != user))
    g_ptr_array_add (users, user);
}

static void
note_uses (MrSite *self, MrObject *object)
{
  const GPtrArray *parts = object->kind == MR_OBJECT_MAPPING    ? ((MrMapping *) object)->components
                           : object->kind == MR_OBJECT_WORKFLOW ? ((MrWorkflow *) object)->steps
                                                                : NULL;

  for (guint i = 0; parts != NULL && i < parts->len; i++)
    {
      const MrProperties *properties = object->kind == MR_OBJECT_MAPPING
                                           ? ((MrComponent *) parts->pdata[i])->properties
                                           : ((MrWorkflowStep *) parts->pdata[i])->properties;

      for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
           spec++)
        if (mr_property_spec_get_object_kind (spec) != MR_N_OBJECT_KINDS)
          note_use (self, mr_property_spec_get_object_kind (spec),
                    mr_properties_get (properties, spec->name), object);
    }
}

gboolean
mr_site_write (const MrProject *project, const char *title, const char *folder,
               MrExportCounts *out_counts, GError **error)
{
  g_autoptr (MrLineage) lineage = mr_lineage_new (project);
  g_autoptr (GHashTable) pages = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) users =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GPtrArray) objects = g_ptr_array_new ();
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  Job job = { { project, title, lineage, pages, users }, objects };

  g_ptr_array_add (paths, (gpointer) "index.html");
  g_ptr_array_add (paths, (gpointer) "style.css");
  g_ptr_array_add (paths, (gpointer) "search.js");
  for (guint s = 0; s < G_N_ELEMENTS (sections); s++)
    for (guint i = 0; i < mr_project_list (project, sections[s].kind)->len; i++)
      {
        MrObject *object = mr_project_list (project, sections[s].kind)->pdata[i];
        g_autofree char *stem = dup_stem (object->name);
        char *path = g_strconcat (sections[s].folder, "/", stem, ".html", NULL);

        g_hash_table_insert (pages, object, path);
        g_ptr_array_add (paths, path);
        g_ptr_array_add (objects, object);
        note_uses (&job.site, object);
      }
  return mr_site_fill_folder (folder, paths, render, &job, out_counts, error);
}
