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
#define HLOC_SEAL_VERSION 2
#define HLOC_SEAL_BLOCK_SIZE (64 << 10)

typedef struct hloc_seal {
  /* Of what the checksum covers: all before the seal, or in version 1 only the
   * start of that. */
  uint64_t size;
  uint64_t checksum;
  uint64_t version;
  char magic[16]; /* With no final 0. */
} hloc_seal;

/* It can be undone, so a change within one word always shows. */
static inline uint64_t hloc_seal_mix(uint64_t sum, uint64_t word) {
  sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return sum ^ sum >> 32;
}

/* The checksum of version 1. */
static inline uint64_t hloc_seal_checksum(const char *bytes, uint64_t size) {
  uint64_t sum = size;
  for (uint64_t at = 0; at < size; at += 8) {
    uint64_t word = 0;
    if (size - at >= 8)
      memcpy(&word, bytes + at, 8);
    else
      memcpy(&word, bytes + at, size - at);
    sum = hloc_seal_mix(sum, word);
  }
  return sum;
}

/* That of version 2 starts at 0 and adds each block in turn; the last may be
 * short. Eight sums that do not wait for one another keep up with memory. */
static inline uint64_t hloc_seal_add_block(uint64_t sum, const char *bytes,
                                           uint64_t size) {
  uint64_t lanes[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  const uint64_t stride = sizeof lanes;
  for (; size >= stride; size -= stride) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i, bytes += 8) {
      uint64_t word;
      memcpy(&word, bytes, 8);
      lanes[i] = hloc_seal_mix(lanes[i], word);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i)
    sum = hloc_seal_mix(sum, lanes[i]);
  return hloc_seal_mix(sum, hloc_seal_checksum(bytes, size));
}

#endif /* HLOC_SEAL_H */
