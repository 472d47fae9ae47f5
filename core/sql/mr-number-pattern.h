/* The formats of to_char() for numbers, and of to_number(). */
#pragma once

#include <glib.h>

/* In a format's items, what follows this byte is literal. Codes have one letter: 9 0 . , S L, M for
 * MI, P for PL, G for SG, R for PR, T and t for TH and th. */
#define MR_NUMBER_LITERAL '\\'

typedef struct
{
  GString *items;
  gboolean compact;
  int n_whole, n_fraction;
  int first_zero, last_zero; /* among all digits, or -1 */
  char sign;                 /* the code that places the sign, or NUL */
  gboolean sign_after;
  const char *refused; /* (nullable): the first code that is not taken */
} MrNumberPattern;

MrNumberPattern mr_number_pattern_read (const char *text);
void mr_number_pattern_clear (MrNumberPattern *format);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MrNumberPattern, mr_number_pattern_clear)
