import type { ReactNode } from "react";
import logo from "../../icon.svg";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

const PATHS = {
  back: "M19 12H5m6-6-6 6 6 6",
  block: `${RING}M5.7 5.7l12.6 12.6`,
  check: "m5 12.5 4.5 4.5L19 7.5",
  clock: `${RING}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6 6 18",
  compass: `${RING}m3.5 5.5-2 5-5 2 2-5z`,
  edit: "m4 20 1-4.5L16 4.5a2.4 2.4 0 0 1 3.5 3.5l-11 11zM14 6.5l3.5 3.5",
  flag: "M5 21V4h13l-3 4.5 3 4.5H5",
  forward: "m9.5 6 6 6-6 6",
  heart: "M12 20S3.5 15.2 3.5 9.2A4.6 4.6 0 0 1 12 6.8a4.6 4.6 0 0 1 8.5 2.4C20.5 15.2 12 20 12 20z",
  hide: "M3 12s3.3-6 9-6 9 6 9 6-3.3 6-9 6-9-6-9-6zM4.5 4.5l15 15",
  home: "M4 10.5 12 4l8 6.5V19a1 1 0 0 1-1 1h-4.5v-6h-5v6H5a1 1 0 0 1-1-1z",
  image: "M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM4 17l5-5 8 8M15 8.5v1",
  info: `${RING}M12 11v5.5M12 7.6v.2`,
  link: "M14 5h5v5M19 5l-8 8M18 14v4a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1V7a1 1 0 0 1 1-1h4",
  lock: "M6 11h12a1 1 0 0 1 1 1v7a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1v-7a1 1 0 0 1 1-1zM8 11V8a4 4 0 0 1 8 0v3",
  more: "M5 11.3a.7.7 0 1 0 .01 0M12 11.3a.7.7 0 1 0 .01 0M19 11.3a.7.7 0 1 0 .01 0",
  mute: "M4 9.5h3L12 5v14l-5-4.5H4zM16 9.5l5 5m0-5-5 5",
  offline: "M3 9.5a13 13 0 0 1 18 0M6.5 13.5a8 8 0 0 1 11 0M12 18v.2M4 4l16 16",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20c.8-3 3.7-4.8 7.5-4.8s6.7 1.8 7.5 4.8",
  reply:
    "M7 4.5h10A3.5 3.5 0 0 1 20.5 8v5.5A3.5 3.5 0 0 1 17 17h-5l-4.5 3.5V17H7a3.5 3.5 0 0 1-3.5-3.5V8A3.5 3.5 0 0 1 7 4.5z",
  repost: "M4.5 11.5V10a3 3 0 0 1 3-3H19m-3-3 3 3-3 3M19.5 12.5V14a3 3 0 0 1-3 3H5m3 3-3-3 3-3",
  requests: "M9.5 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM2.5 20c.8-3 3.4-4.8 7-4.8s6.2 1.8 7 4.8M19 8v6m-3-3h6",
  settings: "M4 7.5h9m5 0h2M4 16.5h2m5 0h9M15.5 5a2.5 2.5 0 1 0 .01 0M8.5 14a2.5 2.5 0 1 0 .01 0",
  spark: "m12 3.5 2.2 6.3 6.3 2.2-6.3 2.2-2.2 6.3-2.2-6.3L3.5 12l6.3-2.2z",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13",
  up: "M12 19V5m-6 6 6-6 6 6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo(): ReactNode {
  return (
    <p className="logo">
      <img src={logo} alt="" width={32} height={32} />
      <span className="label">Fanline</span>
    </p>
  );
}
