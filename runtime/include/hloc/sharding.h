/* Models that are sharded among several devices. hloc.h states the rules for
 * errors, threads, lifetimes and compatibility.
 *
 * A session has all of the devices, or if it is `distributed` the one whose
 * number is its MPI rank. All ranks then make, run and destroy their sessions,
 * get, save and load variables, and count solver failures together. If one
 * fails, all do, and after a failure within a run their sessions can only be
 * destroyed.
 *
 * A run takes and gives whole tensors. Of several ranks, each gives all inputs,
 * and only rank 0 gets outputs, variables and what HLOC_DEBUG_FIND_NAN finds.
 * With `shards`, it takes the inputs of each local device in turn, and gives
 * their outputs in the same way. It always waits for its work. */

#ifndef HLOC_SHARDING_H
#define HLOC_SHARDING_H

#include "hloc/hloc.h"

#ifdef __cplusplus
extern "C" {
#endif

/* 1 unless the model is sharded. */
HLOC_API size_t hloc_model_num_devices(const hloc_model *model);

/* The size in bytes of the shard that `device` has. Each array has room for the
 * tensor's rank, or is NULL. All shards have the same dims, so the last may
 * reach past the whole; what they hold there is ignored. */
HLOC_API size_t hloc_tensor_shard(const hloc_tensor_info *tensor, size_t device,
                                  int64_t *out_starts, int64_t *out_dims);

/* The part of a session that is on one of its devices, or NULL past the last.
 * It lives as long as the session, and is neither run nor destroyed by itself.
 * Its variables are that device's shards, and its hloc_memory is there.
 * `out_device` may be NULL. */
HLOC_API hloc_session *hloc_session_local(hloc_session *session, size_t index,
                                          size_t *out_device);

/* Does nothing, but a static link leaves out the code for sharded models unless
 * this or hloc_model_load is named. The header of such a model names it. */
HLOC_API void hloc_link_sharding_support(void);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* HLOC_SHARDING_H */
