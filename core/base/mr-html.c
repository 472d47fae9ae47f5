#include "base/mr-html.h"

#include <string.h>

#define REPLACEMENT "\xEF\xBF\xBD"

static const char style[] =
    ":root{color-scheme:light dark;--page:#fff;--panel:#f5f6f8;--text:#1d232b;--quiet:#5a6573;"
    "--line:#d3d8df;--link:#1559b8;--wire:#7d8896;--source:#dcebfb;--target:#e9e0f8;"
    "--added:#17703a;--added-fill:#dff5e5;--removed:#b3261e;--removed-fill:#fde6e4;"
    "--changed:#855a00;--changed-fill:#fff1cc}\n"
    "@media (prefers-color-scheme:dark){:root{--page:#16191e;--panel:#22272e;--text:#e4e8ee;"
    "--quiet:#9ba6b4;--line:#3a424d;--link:#80b4ff;--wire:#7d8896;--source:#1d3550;"
    "--target:#372b52;--added:#6fd991;--added-fill:#173523;--removed:#ff938b;"
    "--removed-fill:#45201e;--changed:#f0c35c;--changed-fill:#3e3213}}\n"
    "*{box-sizing:border-box}\n"
    "body{margin:0 auto;max-width:82rem;padding:1rem 1.5rem 4rem;background:var(--page);"
    "color:var(--text);font:15px/1.5 system-ui,sans-serif;overflow-wrap:break-word}\n"
    "h1{font-size:1.7rem;margin:1.2rem 0 .5rem}h2{font-size:1.25rem;margin:2rem 0 .6rem}"
    "h3{font-size:1rem;margin:1.4rem 0 .4rem}\n"
    "a{color:var(--link);text-decoration:none}a:hover{text-decoration:underline}\n"
    "code,pre{font:13px/1.45 ui-monospace,monospace}\n"
    "pre{background:var(--panel);border-radius:6px;padding:.7rem .9rem;overflow-x:auto}\n"
    "pre>span.added,pre>span.removed{display:inline-block;min-width:100%}\n"
    "table{border-collapse:collapse;margin:.5rem 0}\n"
    "th,td{text-align:left;vertical-align:baseline;padding:.3rem 1.2rem .3rem .4rem;"
    "border-bottom:1px solid var(--line)}th{color:var(--quiet);font-weight:600}\n"
    "summary{cursor:pointer}.quiet{color:var(--quiet)}.scroll{overflow:auto;max-height:85vh}\n"
    ".tag{font-size:.75rem;font-weight:400;padding:.05rem .5rem;border-radius:1rem;"
    "white-space:nowrap;vertical-align:middle;background:var(--panel);"
    "border:1px solid var(--line)}\n"
    ".notice{padding:.5rem .9rem;border-left:4px solid var(--changed);"
    "background:var(--changed-fill)}\n"
    ".added{color:var(--added);background:var(--added-fill)}\n"
    ".removed{color:var(--removed);background:var(--removed-fill)}\n"
    ".changed{color:var(--changed);background:var(--changed-fill)}\n"
    ".drawing{display:block;font:13px system-ui,sans-serif}\n"
    ".drawing text{fill:var(--text)}.drawing .name{font-weight:600}\n"
    ".drawing .note{fill:var(--quiet);font-size:11px}.drawing .key{font-weight:600}\n"
    ".drawing .card{fill:var(--page)}.drawing .head{fill:var(--panel)}\n"
    ".drawing .edge{fill:none;stroke:var(--wire)}.drawing a:hover .edge{stroke:var(--link);"
    "stroke-width:2}.drawing a:hover{text-decoration:none}\n"
    ".drawing .source .head{fill:var(--source)}.drawing .target .head{fill:var(--target)}\n"
    ".drawing .focus .edge{stroke:var(--link);stroke-width:2.5}\n"
    ".drawing .faulty .edge{stroke:var(--removed);stroke-width:2}\n"
    ".drawing .wire{fill:none;stroke:var(--wire);stroke-width:1.5}.drawing .tip{fill:var(--wire)}\n"
    ".drawing .added{--mark:var(--added);--fill:var(--added-fill)}\n"
    ".drawing .removed{--mark:var(--removed);--fill:var(--removed-fill)}\n"
    ".drawing .changed{--mark:var(--changed);--fill:var(--changed-fill)}\n"
    ".drawing .marked>.edge,.drawing .marked>.wire{stroke:var(--mark);stroke-width:2.5}\n"
    ".drawing .marked>.head,.drawing .band{fill:var(--fill)}\n"
    ".drawing .marked>.tip,.drawing .sign{fill:var(--mark);font-weight:700}\n"
    ".drawing .removed>.edge,.drawing .removed>.wire{stroke-dasharray:6 4}\n";

void
mr_html_append_text (GString *out, const char *text)
{
  static const char special[] = "&<>\"'";
  static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&#39;" };

  while (text != NULL && *text != '\0')
    {
      gunichar c = (guchar) *text < 0x80 ? (gunichar) *text : g_utf8_get_char_validated (text, -1);
      gboolean valid = c <= 0x10FFFF;
      const char *next = valid ? g_utf8_next_char (text) : text + 1;
      const char *found = c < 0x80 ? strchr (special, *text) : NULL;

      if (found != NULL)
        g_string_append (out, entities[found - special]);
      else if (!valid || c == 0xFFFE || c == 0xFFFF || (c < ' ' && !strchr ("\t\n\r", *text)))
        g_string_append (out, REPLACEMENT);
      else
        for (; text < next; text++)
          g_string_append_c (out, *text);
      text = next;
    }
}

void
mr_html_append (GString *out, const char *markup, ...)
{
  va_list args;

  va_start (args, markup);
  for (const char *mark; (mark = strchr (markup, '%')) != NULL; markup = mark + 2)
    {
      char digits[16];

      g_string_append_len (out, markup, mark - markup);
      if (mark[1] == 's')
        mr_html_append_text (out, va_arg (args, const char *));
      else if (mark[1] == 'd')
        g_string_append_len (out, digits,
                             g_snprintf (digits, sizeof digits, "%d", va_arg (args, int)));
      else if (mark[1] == '%')
        g_string_append_c (out, '%');
      else
        g_error ("Markup can hold only %%s and %%d: %s", markup);
    }
  va_end (args);
  g_string_append (out, markup);
}

const char *
mr_html_get_style (void)
{
  return style;
}

GString *
mr_html_begin (const char *title, const char *style_sheet)
{
  GString *page = g_string_new (NULL);

  mr_html_append (page,
                  "<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta name=\"generator\" content=\"Millrace\">\n<title>%s</title>\n",
                  title);
  if (style_sheet != NULL)
    mr_html_append (page, "<link rel=\"stylesheet\" href=\"%s\">\n", style_sheet);
  else
    g_string_append_printf (page, "<style>\n%s</style>\n", style);
  g_string_append (page, "</head>\n<body>\n");
  return page;
}

char *
mr_html_end (GString *page)
{
  g_string_append (page, "</body>\n</html>\n");
  return g_string_free (page, FALSE);
}
