/** Two meshes in 3D. Millimetres, with z up; the peg is pushed along -z. It draws only when something changes. */

import {
  Box3,
  DirectionalLight,
  DoubleSide,
  HemisphereLight,
  Mesh,
  MeshStandardMaterial,
  PerspectiveCamera,
  Scene,
  Sphere,
  Vector3,
  WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { STLLoader } from "three/addons/loaders/STLLoader.js";

export interface Pose {
  raisedMm: number;
  seeThrough: boolean;
}

function solid(stl: ArrayBuffer, color: string) {
  const look = { color, side: DoubleSide, flatShading: true, roughness: 0.6, opacity: 0.35 };
  return new Mesh(new STLLoader().parse(stl), new MeshStandardMaterial(look));
}

/** `onDraw` gets a function from a place to its shares of the picture's width and height. */
export function openStage(
  host: HTMLElement,
  [pegStl, holeStl]: ArrayBuffer[],
  onDraw: (project: (mm: number[]) => [number, number]) => void,
) {
  const renderer = new WebGLRenderer({ antialias: true, alpha: true });
  const [peg, hole] = [solid(pegStl!, "#f0a23c"), solid(holeStl!, "#9fb0c4")];
  const all = new Box3().setFromObject(peg).expandByObject(hole).getBoundingSphere(new Sphere());
  const camera = new PerspectiveCamera(30, 1, all.radius / 50, all.radius * 50);
  const lamp = new DirectionalLight("#ffffff", 2.2);
  const sky = new HemisphereLight("#ffffff", "#404652", 1.4);
  lamp.position.set(0.6, 0.8, 0);
  lamp.target.position.set(0, 0, -1);
  sky.position.set(0, 0, 1);
  camera.up.set(0, 0, 1);
  camera.position.copy(all.center).add(new Vector3(0.45, -0.8, 0.55).setLength(4.1 * all.radius));
  const scene = new Scene().add(peg, hole, sky, camera.add(lamp, lamp.target));
  const controls = new OrbitControls(camera, renderer.domElement);
  controls.target.copy(all.center);
  controls.update();

  function draw() {
    renderer.render(scene, camera);
    onDraw((mm) => {
      const { x, y } = new Vector3().fromArray(mm).project(camera);
      return [(1 + x) / 2, (1 - y) / 2];
    });
  }

  const sizes = new ResizeObserver(() => {
    renderer.setPixelRatio(devicePixelRatio);
    renderer.setSize(host.clientWidth, host.clientHeight, false);
    camera.aspect = host.clientWidth / host.clientHeight;
    camera.updateProjectionMatrix();
    draw();
  });
  controls.addEventListener("change", draw);
  host.append(renderer.domElement);
  sizes.observe(host);

  return {
    pose({ raisedMm, seeThrough }: Pose) {
      peg.position.z = raisedMm;
      Object.assign(hole.material, { transparent: seeThrough, depthWrite: !seeThrough, needsUpdate: true });
      draw();
    },
    close() {
      sizes.disconnect();
      for (const each of [controls, peg.geometry, peg.material, hole.geometry, hole.material, renderer])
        each.dispose();
      renderer.forceContextLoss();
      renderer.domElement.remove();
    },
  };
}
