#include "drivers/excel/mr-xlsx-book.h"

#include "drivers/excel/mr-xlsx-cell.h"

/* Sheets, links and styles; Excel itself stops at 65,490 styles. */
#define MAX_ITEMS 200000

/* What one part links to. */
typedef struct
{
  char *folder;
  GHashTable *parts; /* "KIND ID" and "KIND" -> the name of a part */
  guint n_tables;
} Links;

static void
links_clear (Links *self)
{
  g_free (self->folder);
  g_clear_pointer (&self->parts, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Links, links_clear)

static gboolean
has_room (MrXlsxPart *part, guint n_items)
{
  if (n_items >= MAX_ITEMS)
    mr_xlsx_part_fail (part, MR_ERROR_LIMIT,
                       _ ("it has more than %d sheets, links or styles, which is the limit."),
                       MAX_ITEMS);
  return n_items < MAX_ITEMS;
}

static void
on_link (MrXlsxPart *part, const char *name, gpointer data)
{
  Links *self = data;
  const char *type = mr_xlsx_part_get (part, "Type");
  g_autofree char *kind = type != NULL ? g_path_get_basename (type) : NULL;
  g_autofree char *id = g_strdup (mr_xlsx_part_get (part, "Id"));
  const char *target = mr_xlsx_part_get (part, "Target");
  g_autofree char *rooted = NULL;

  if (kind == NULL || id == NULL || target == NULL || g_str_equal (kind, "hyperlink")
      || !has_room (part, g_hash_table_size (self->parts)))
    return;
  rooted = g_canonicalize_filename (target, self->folder);
  self->n_tables += g_str_equal (kind, "table");
  g_hash_table_insert (self->parts, g_strconcat (kind, " ", id, NULL), g_strdup (rooted + 1));
  g_hash_table_insert (self->parts, g_steal_pointer (&kind), g_strdup (rooted + 1));
}

/* With an empty @part, those of the whole archive. */
static gboolean
read_links (const MrXlsxBook *self, const char *part, Links *out, GError **error)
{
  static const MrXlsxHandler handler = { on_link };
  const char *slash = strrchr (part, '/');
  int n_folder = slash != NULL ? (int) (slash + 1 - part) : 0;
  g_autofree char *name = g_strdup_printf ("%.*s_rels/%s.rels", n_folder, part, part + n_folder);

  out->folder = g_strdup_printf ("/%.*s", n_folder, part);
  out->parts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return zip_name_locate (self->archive, name, ZIP_FL_NOCASE) < 0
         || mr_xlsx_part_parse (self->archive, self->path, name, &handler, out, error);
}

typedef struct
{
  MrXlsxBook *book;
  Links links;
} Opening;

static void
on_workbook (MrXlsxPart *part, const char *name, gpointer data)
{
  Opening *self = data;
  g_autofree char *link = NULL;
  const char *text;
  MrXlsxTab *tab;

  if (g_str_equal (name, "workbookPr") && (text = mr_xlsx_part_get (part, "date1904")) != NULL)
    self->book->from_1904 = *text == '1' || *text == 't';
  if (!g_str_equal (name, "sheet") || (text = mr_xlsx_part_get (part, "name")) == NULL
      || !has_room (part, self->book->tabs->len))
    return;
  tab = g_new (MrXlsxTab, 1);
  tab->name = g_strdup (text);
  link = g_strconcat ("worksheet ", mr_xlsx_part_get (part, "id"), NULL);
  tab->part = g_strdup (g_hash_table_lookup (self->links.parts, link));
  g_ptr_array_add (self->book->tabs, tab);
}

static void
tab_free (gpointer data)
{
  MrXlsxTab *self = data;

  g_free (self->name);
  g_free (self->part);
  g_free (self);
}

static gpointer
fail_no_workbook (const char *path, const char *cause, GError **error)
{
  return mr_fail_null (
      error, MR_ERROR_DAMAGED,
      _ ("The file “%s” cannot be read as a workbook (%s). It may be cut off, have "
         "a password, or be of the old .xls format. Save it as a plain .xlsx."),
      path, cause);
}

static zip_t *
open_archive (const char *path, GError **error)
{
  int code;
  zip_t *archive = zip_open (path, ZIP_RDONLY, &code);
  zip_error_t failure;

  if (archive != NULL)
    return archive;
  zip_error_init_with_code (&failure, code);
  if (code == ZIP_ER_OPEN || code == ZIP_ER_READ || code == ZIP_ER_NOENT)
    mr_fail (error, MR_ERROR_IO, _ ("Cannot read the file “%s”: %s."), path,
             zip_error_strerror (&failure));
  else
    fail_no_workbook (path, zip_error_strerror (&failure), error);
  zip_error_fini (&failure);
  return NULL;
}

MrXlsxBook *
mr_xlsx_book_open (const char *path, GError **error)
{
  static const MrXlsxHandler handler = { on_workbook };
  g_autoptr (MrXlsxBook) self = g_new0 (MrXlsxBook, 1);
  g_auto (Links) root = { 0 };
  Opening opening = { self };
  const char *part;
  gboolean opened;

  self->path = g_strdup (path);
  self->tabs = g_ptr_array_new_with_free_func (tab_free);
  self->styles = g_byte_array_new ();
  self->archive = open_archive (path, error);
  if (self->archive == NULL || !read_links (self, "", &root, error))
    return NULL;
  part = g_hash_table_lookup (root.parts, "officeDocument");
  if (part == NULL)
    return fail_no_workbook (path, _ ("it holds none"), error);
  opened = read_links (self, part, &opening.links, error)
           && mr_xlsx_part_parse (self->archive, path, part, &handler, &opening, error);
  self->strings_part = g_strdup (g_hash_table_lookup (opening.links.parts, "sharedStrings"));
  self->styles_part = g_strdup (g_hash_table_lookup (opening.links.parts, "styles"));
  links_clear (&opening.links);
  return opened ? g_steal_pointer (&self) : NULL;
}

void
mr_xlsx_book_free (MrXlsxBook *self)
{
  g_clear_pointer (&self->archive, zip_discard);
  g_clear_pointer (&self->strings, mr_xlsx_strings_free);
  g_byte_array_unref (self->styles);
  g_ptr_array_unref (self->tabs);
  g_free (self->strings_part);
  g_free (self->styles_part);
  g_free (self->path);
  g_free (self);
}

typedef struct
{
  GByteArray *styles;
  GHashTable *formats; /* an id -> its MrXlsxShows */
  gboolean in_cells;
} Styling;

static void
on_style (MrXlsxPart *part, const char *name, gpointer data)
{
  Styling *self = data;
  const char *text = mr_xlsx_part_get (part, "numFmtId");
  guint id = text != NULL ? (guint) g_ascii_strtoull (text, NULL, 10) : 0;
  gpointer own;

  self->in_cells |= g_str_equal (name, "cellXfs");
  if (g_str_equal (name, "numFmt") && (text = mr_xlsx_part_get (part, "formatCode")) != NULL
      && has_room (part, g_hash_table_size (self->formats)))
    g_hash_table_insert (self->formats, GUINT_TO_POINTER (id),
                         GUINT_TO_POINTER (mr_xlsx_classify_format (text)));
  if (self->in_cells && g_str_equal (name, "xf") && has_room (part, self->styles->len))
    {
      guint8 shows = g_hash_table_lookup_extended (self->formats, GUINT_TO_POINTER (id), NULL, &own)
                         ? (guint8) GPOINTER_TO_UINT (own)
                         : (guint8) mr_xlsx_classify_built_in (id);

      g_byte_array_append (self->styles, &shows, 1);
    }
}

static void
on_style_end (MrXlsxPart *part, const char *name, const GString *text, gpointer data)
{
  ((Styling *) data)->in_cells &= !g_str_equal (name, "cellXfs");
}

static const char *
if_present (const MrXlsxBook *self, const char *part)
{
  return part != NULL && zip_name_locate (self->archive, part, ZIP_FL_NOCASE) >= 0 ? part : NULL;
}

gboolean
mr_xlsx_book_load (MrXlsxBook *self, GError **error)
{
  static const MrXlsxHandler handler = { on_style, on_style_end };
  g_autoptr (GHashTable) formats = g_hash_table_new (NULL, NULL);

  if (self->styles_part != NULL
      && !mr_xlsx_part_parse (self->archive, self->path, self->styles_part, &handler,
                              &(Styling){ self->styles, formats }, error))
    return FALSE;
  self->strings = mr_xlsx_strings_load (self->archive, self->path,
                                        if_present (self, self->strings_part), error);
  return self->strings != NULL;
}

static void
on_table (MrXlsxPart *part, const char *name, gpointer data)
{
  MrXlsxTable table = { 0 };
  const char *text;

  if (!g_str_equal (name, "table")
      || g_strcmp0 (mr_xlsx_part_get (part, "headerRowCount"), "0") == 0)
    return;
  text = mr_xlsx_part_get (part, "totalsRowCount");
  table.n_totals = text != NULL && *text != '0';
  text = mr_xlsx_part_get (part, "ref");
  if (text == NULL || strchr (text, ':') == NULL
      || !mr_xlsx_parse_place (text, &table.first_column, &table.header)
      || !mr_xlsx_parse_place (strchr (text, ':') + 1, &table.last_column, &table.last_row)
      || table.last_column < table.first_column || table.header < 1
      || table.last_row < table.header)
    return;
  table.last_row -= table.n_totals;
  *(MrXlsxTable *) data = table;
}

gboolean
mr_xlsx_book_find_table (const MrXlsxBook *self, const MrXlsxTab *tab, MrXlsxTable *out,
                         GError **error)
{
  static const MrXlsxHandler handler = { on_table };
  g_auto (Links) links = { 0 };

  *out = (MrXlsxTable){ 0 };
  return read_links (self, tab->part, &links, error)
         && (links.n_tables != 1
             || mr_xlsx_part_parse (self->archive, self->path,
                                    g_hash_table_lookup (links.parts, "table"), &handler, out,
                                    error));
}
