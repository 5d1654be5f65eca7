/* The last bytes of a .so artifact: a checksum, so that a damaged file is
 * refused before the loader trusts it. Applications do not need this header.
 *
 * It guards against accidents, not attackers. Tools that rewrite the file, such
 * as strip, drop it, and the file then loads unchecked. */

#ifndef HLOC_SEAL_H
#define HLOC_SEAL_H

#include <stdint.h>
#include <string.h>

#define HLOC_SEAL_MAGIC "hloc seal ends.\n"
#define HLOC_SEAL_VERSION 1
/* Weights past these are left out, so that loading need not read them. */
#define HLOC_SEAL_WEIGHT_BYTES (16 << 20)

typedef struct hloc_seal {
  uint64_t size; /* Of the start of the file, which the checksum covers. */
  uint64_t checksum;
  uint64_t version;
  char magic[16]; /* With no final 0. */
} hloc_seal;

/* Every step can be undone, so a change within one word always shows. */
static inline uint64_t hloc_seal_checksum(const char *bytes, uint64_t size) {
  uint64_t sum = size;
  for (uint64_t at = 0; at < size; at += 8) {
    uint64_t word = 0;
    if (size - at >= 8)
      memcpy(&word, bytes + at, 8);
    else
      memcpy(&word, bytes + at, size - at);
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    sum ^= sum >> 32;
  }
  return sum;
}

#endif /* HLOC_SEAL_H */
