#include "hpp/lb/stream_sweep.hpp"

#include "core/for_each.hpp"
#include "lb/stream_loop.hpp"

namespace hpp {

template <class T>
void StreamSweep<T>::apply(const ExecutionContext& context, Block& block, const Field<T>& source,
                           Field<T>& target, const CellInterval& cells) {
  const Field<T>& forces = block.field(force);
  Field<T>& velocities = block.field(velocity);
  if (forces.size(3) != 3 || source.size(3) != d3q19::size || velocities.size(3) != 3) {
    throw InputError("the stream sweep's force, populations and velocity need 3, 19 and 3 components");
  }
  if (!forces.withGhosts().contains(cells) || !velocities.withGhosts().contains(cells)) {
    throw InputError("the stream sweep's interval reaches beyond the ghosts of the force or the velocity");
  }
  detail::forEach(context, cells.count(),
                  detail::PullPopulations<T>{cells, source.accessor(), target.accessor(), forces.accessor(),
                                             velocities.accessor()});
}

template class StreamSweep<float>;
template class StreamSweep<double>;

}  // namespace hpp
