# A line registers a hardening law: its file in this folder, and its class. The first is the default.
laws = [
  ['voce', 'Voce'],
  ['extended_voce', 'ExtendedVoce'],
  ['phenopowerlaw', 'Phenopowerlaw'],
  ['mts', 'MechanicalThreshold'],
  ['dislocation_density', 'DislocationDensity'],
  ['dislotwin', 'Dislotwin'],
  ['kinehardening', 'Kinehardening'],
  ['isotropic', 'Isotropic'],
]

law_includes = []
law_classes = []
foreach law : laws
  law_includes += '#include "hpp/crystal/laws/@0@.hpp"'.format(law[0])
  law_classes += 'laws::' + law[1]
endforeach
configure_file(input: 'registered.hpp.in', output: 'registered.hpp',
               configuration: {'includes': '\n'.join(law_includes), 'classes': ', '.join(law_classes)},
               install_dir: get_option('includedir') / 'hpp/crystal/laws', install_tag: 'devel')
