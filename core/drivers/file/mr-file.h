/* Folders of CSV and TSV files, as source and target. */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_file_driver;
